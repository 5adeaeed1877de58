/* Whether one name got slower: a threshold, a floor, and a test against noise. */
#ifndef SWL_REPORT_DIFF_CHANGE_H
#define SWL_REPORT_DIFF_CHANGE_H

#include "report/summary/tally.h"

#define SWL_DEFAULT_FLOOR_NS 500

enum swl_side {
    SWL_OLD,
    SWL_NEW,
    SWL_SIDES,
};

enum swl_metric {
    SWL_METRIC_MEDIAN,
    SWL_METRIC_MEAN,
    SWL_METRIC_P99,
    SWL_METRIC_MAX,
    SWL_METRIC_TOTAL,
    SWL_METRIC_SELF,
};

/* From the worst. All but "vanished", "same" and "new" exceed the threshold and the floor. */
enum swl_change_verdict {
    SWL_CHANGE_SLOWER,
    SWL_CHANGE_VANISHED,
    SWL_CHANGE_TOO_FEW,  /* it seems slower, and there is nothing to tell noise by */
    SWL_CHANGE_UNPROVEN, /* missing spans could account for it */
    SWL_CHANGE_NOISE,
    SWL_CHANGE_FASTER,
    SWL_CHANGE_NEW,
    SWL_CHANGE_SAME,
    SWL_CHANGE_VERDICTS,
};

/* Each list ends with NULL. */
extern const char *const swl_metric_words[], *const swl_change_words[];

struct swl_change_rules {
    enum swl_metric metric;
    double threshold; /* a fraction of the old value */
    int64_t floor_ns;
    int64_t step_ns; /* of the coarsest counter */
};

/* One run's value, and how far below and above it the truth may lie: two standard errors. */
struct swl_reading {
    double ns, below_ns, above_ns;
};

struct swl_change_side {
    SWL_ARRAY(struct swl_reading) readings; /* of the runs that have a closed span of this name */
    uint64_t count, unfinished;             /* of spans, over all runs */
    bool lossy;
    double ns; /* the median of the readings; NAN without any */
};

/* Zeroed but for its texts, it is empty. */
struct swl_change {
    const char *category, *name;
    struct swl_change_side sides[SWL_SIDES];
    double noise_ns; /* what a difference must exceed; not finite if that is unknown */
    enum swl_change_verdict verdict;
};

/* Adds one run's figures. This and swl_change_judge() return false when memory is out. */
bool swl_change_add(struct swl_change_side *side, enum swl_metric metric,
                    const struct swl_figures *figures);

/* `runs` counts each side's, and `name_count` the names that are judged with this one. */
bool swl_change_judge(struct swl_change *change, const struct swl_change_rules *rules,
                      const size_t runs[SWL_SIDES], size_t name_count);

/* New over old, less one. Not finite if either side has no value. */
double swl_change_fraction(const struct swl_change *change);

bool swl_change_is_lossy(const struct swl_change *change);
uint64_t swl_change_unfinished(const struct swl_change *change);

/* Whether it keeps a diff from passing although it is not proven slower. */
bool swl_change_is_doubtful(const struct swl_change *change, bool gated);

#endif
