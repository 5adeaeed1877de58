/* What took longer in some steps than in the usual ones, and how a peer fared from step to step. */
#ifndef SWL_REPORT_CAUSES_CONTRAST_H
#define SWL_REPORT_CAUSES_CONTRAST_H

#include "report/causes/cause.h"

/* The sets of steps. A step's membership is a mask of bits. */
enum {
    SWL_SET_USUAL,
    SWL_SET_OUTLIERS,
    SWL_SET_SLOWED,
    SWL_SET_SLOWEST, /* and one more for each of the next slowest */
    SWL_SETS = SWL_SET_SLOWEST + SWL_SLOWEST_STEPS,
};

/* The name that grew most in a set, on the lane where it did so most. */
struct swl_growth {
    const struct swl_label *label; /* NULL if none explains a third of the set's extra time */
    const struct swl_timeline_lane *lane;
    double extra_ns;
    bool one_rank,
        one_lane; /* it grew far less on all other ranks; and on that rank's other lanes */
};

/* The spans of a cause's name in one step: at the cause's place, and elsewhere. */
struct swl_step_lengths {
    double ns[2], count[2];
};

#define SWL_MOST_FOLLOWED 4

struct swl_followed {
    struct swl_cause *cause;
    struct swl_step_lengths *steps;
};

struct swl_contrast {
    const uint8_t *sets;       /* by the step's place */
    double extra_ns[SWL_SETS]; /* how much longer than usual ones its steps took */
    struct swl_followed *followed;
    size_t followed_count;
    struct swl_growth growths[SWL_SETS]; /* the result */
};

int swl_contrast_steps(struct swl_timeline *timeline, const struct swl_usage *usage,
                       const char *barrier, struct swl_contrast *contrast, struct swl_error *error);

#endif
