/* The summary's finding: which lane or rank lags, and why. */
#ifndef SWL_REPORT_SUMMARY_LAG_H
#define SWL_REPORT_SUMMARY_LAG_H

#include "report/summary/summary.h"

/* From the least worth telling to the most. */
enum swl_lag_verdict {
    SWL_LAG_NONE,         /* there are no two to compare */
    SWL_LAG_EVEN,         /* the last ends within 1% of the run after a typical one */
    SWL_LAG_UNRESOLVED,   /* within the clock bound */
    SWL_LAG_INCOMPARABLE, /* they have no common clock */
    SWL_LAG_HIDDEN,       /* none is seen to lag, but markers were lost */
    SWL_LAG_SLOWER,       /* none is seen to end late, but one's tasks take much longer */
    SWL_LAG_LAGS,
};

/* The largest part of a lag. */
enum swl_lag_reason {
    SWL_REASON_UNKNOWN,
    SWL_REASON_STARTED_LATE,
    SWL_REASON_MORE_TASKS,
    SWL_REASON_SLOWER_TASKS,
    SWL_REASON_GAPS,
    SWL_REASON_OPEN_TASK,
};

struct swl_lag {
    enum swl_lag_verdict verdict;
    enum swl_lag_reason reason;
    bool among_devices;                   /* each stands as its lane that ends last */
    const struct swl_lane_summary *lane;  /* NULL if the verdict is none or incomparable */
    const struct swl_lane_summary *peer;  /* the median of the others */
    const struct swl_lane_summary *lossy; /* the one that lost most, or NULL */
    int64_t lag_ns, bound_ns;             /* of the two ends; 0 if the verdict is slower */
    char sentence[2048];
};

/* The comparison of devices, and that of lanes within a device. The weightier comes first. */
struct swl_lags {
    struct swl_lag finding, other;
};

int swl_find_lags(const struct swl_summary *summary, struct swl_lags *lags,
                  struct swl_error *error);

/* Fills `sentence`. */
void swl_phrase_lag(const struct swl_summary *summary, struct swl_lag *lag);

static inline int64_t swl_mean_task_ns(const struct swl_lane_summary *lane)
{
    return lane->tasks.count ? lane->tasks.total_ns / (int64_t)lane->tasks.count : 0;
}

static inline bool swl_lost_any(const struct swl_lane_summary *lane)
{
    return lane->lost || lane->lost_uncounted;
}

#endif
