/* Why the run took as long as it did. It borrows from its summary and its timeline. */
#ifndef SWL_REPORT_CAUSES_DIAGNOSIS_H
#define SWL_REPORT_CAUSES_DIAGNOSIS_H

#include "report/causes/lag.h"
#include "report/preemption/preemption.h"

#define SWL_MOST_CAUSES 64

/* The selected lanes of one kind, over all ranks. */
struct swl_kind_time {
    const struct swl_kind *kind;
    size_t lane_count;
    struct swl_lane_time time;
    int64_t wait_ns;            /* a part of the idle time */
    struct swl_idle_parts idle; /* of workers, where it was looked into */
    uint64_t lost;
};

struct swl_diagnosis_options {
    const char *barrier; /* as the option gave it, or NULL */
    const char *inputs;  /* what a command needs to read the same, quoted for a shell */
};

struct swl_diagnosis {
    struct swl_diagnosis_options options;
    const struct swl_summary *summary;
    struct swl_summary whole; /* of all names, if only some are selected: causes need them all */
    struct swl_usage usage;
    struct swl_idle idle;
    struct swl_peers peers;
    struct swl_causes causes;
    struct swl_lag lags[2];
    struct swl_preemption preemption;
    SWL_ARRAY(struct swl_kind_time) kinds; /* workers first */
    char finding[SWL_SENTENCE_BYTES];
};

/*
 * Fills both, which start zeroed but for the options; free them whatever comes. In `summary`, time
 * in waits is idle.
 */
int swl_diagnose(struct swl_timeline *timeline, struct swl_summary *summary,
                 struct swl_diagnosis *diagnosis, struct swl_error *error);

void swl_diagnosis_free(struct swl_diagnosis *diagnosis);

#endif
