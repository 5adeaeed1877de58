/* Which lane, and which device, ends last: as the causes have it, or why none is blamed. */
#ifndef SWL_REPORT_CAUSES_LAG_H
#define SWL_REPORT_CAUSES_LAG_H

#include "report/causes/cause.h"

/* From the least worth telling to the most. */
enum swl_lag_verdict {
    SWL_LAG_NONE,         /* there are no two to compare */
    SWL_LAG_EVEN,         /* none is at fault */
    SWL_LAG_UNRESOLVED,   /* the last ends within the clock bound of a typical one */
    SWL_LAG_INCOMPARABLE, /* they have no common clock */
    SWL_LAG_HIDDEN,       /* none is seen to lag, but markers were lost */
    SWL_LAG_SLOWER,       /* one is slow, though it does not end late */
    SWL_LAG_LAGS,
};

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
    bool among_devices;
    const struct swl_cause *cause;        /* NULL if none lies at this level */
    const struct swl_peer *peer;          /* that cause's, or else the one that ends last */
    const struct swl_lane_summary *lossy; /* the one that lost most, or NULL */
    char sentence[SWL_SENTENCE_BYTES];
};

/* The comparison of devices, and that of lanes within a device. The weightier comes first. */
void swl_find_lags(const struct swl_summary *summary, const struct swl_peers *peers,
                   const struct swl_causes *causes, struct swl_lag lags[2]);

static inline bool swl_lost_any(const struct swl_lane_summary *lane)
{
    return lane->lost || lane->lost_uncounted;
}

#endif
