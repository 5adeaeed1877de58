/* Whether one name got slower: a threshold, a floor, and a test against noise. */
#ifndef SWL_REPORT_DIFF_CHANGE_H
#define SWL_REPORT_DIFF_CHANGE_H

#include "report/diff/pairs.h"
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

struct swl_readings {
    struct swl_reading *items;
    size_t count, capacity;
};

/* What a change's values are. The last two are taken where only the longer spans got slower. */
enum swl_change_basis {
    SWL_BASIS_METRIC,
    SWL_BASIS_LONGEST, /* a typical one of those */
    SWL_BASIS_MEAN,
};

struct swl_change_side {
    struct swl_readings readings;     /* of the runs that have a closed span of this name */
    struct swl_readings means, tails; /* of the same runs: see test_means() */
    uint64_t count, unfinished;       /* of spans, over all runs */
    bool lossy;
    double ns;                       /* the median of the readings; NAN without any */
    struct swl_distribution lengths; /* of a name, over all captures; a saved summary adds none */
    struct swl_pair_sample sample;   /* of a part */
};

struct swl_change_name {
    const char *category, *text;
    const char *by; /* the value of the argument that --by gave, or NULL */
};

struct swl_change_place {
    int64_t rank, device;
};

/* Of a name on all devices together, or as one of its parts, on one. Zeroed, it is empty. */
struct swl_change {
    struct swl_change_side sides[SWL_SIDES];
    double fraction; /* new over old, less one. Not finite if either side has no value */
    double noise_ns; /* what a difference must exceed; not finite if that is unknown */
    size_t pairs;    /* those two come from so many pairs of spans; if 0, from the sides' values */
    enum swl_change_basis basis;
    enum swl_change_verdict verdict;

    struct swl_change_place place; /* of a part */

    struct swl_change_name name;
    bool shares_text; /* with a name of another category */
    bool waits;       /* so its length follows from the work of others */
    SWL_ARRAY(struct swl_change) parts;
    const struct swl_change *decisive; /* the part that gave the verdict, if the whole did not */
    size_t alike;                      /* how many parts have that verdict */
};

/* Whose figures to show. */
static inline const struct swl_change *swl_change_shown(const struct swl_change *change)
{
    return change->decisive ?: change;
}

/* Adds one run's figures. This and swl_change_judge() return false when memory is out. */
bool swl_change_add(struct swl_change_side *side, enum swl_metric metric,
                    const struct swl_figures *figures);

/* What is judged together with one change. */
struct swl_change_company {
    size_t runs[SWL_SIDES];
    size_t names, parts;
};

bool swl_change_judge(struct swl_change *change, const struct swl_change_rules *rules,
                      const struct swl_change_company *company);

/* It measures above the threshold and the floor, and yet that may be noise. */
bool swl_change_is_unproven_rise(const struct swl_change *change);

bool swl_change_is_lossy(const struct swl_change *change);
uint64_t swl_change_unfinished(const struct swl_change *change);

/* Whether it keeps a diff from passing although it is not proven slower. */
bool swl_change_is_doubtful(const struct swl_change *change, bool gated);

/* Leaves its name. */
void swl_change_free(struct swl_change *change);

#endif
