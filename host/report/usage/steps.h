/* The run's steps: how long each took, on each rank and over all. */
#ifndef SWL_REPORT_USAGE_STEPS_H
#define SWL_REPORT_USAGE_STEPS_H

#include "base/array.h"
#include "base/map.h"
#include "timeline/timeline.h"

#define SWL_MOST_STEP_SPANS (1u << 19) /* of a rank; later ones are left out */
#define SWL_SLOWEST_STEPS 5

/* One step number, over the ranks and lanes that ran it. */
struct swl_run_step {
    uint64_t number;
    int64_t shortest_ns, longest_ns; /* the second is its duration */
    uint32_t first_place;            /* before the steps were sorted */
};

/* One step on one rank. There may be ten million, so it is small. */
struct swl_step_mark {
    int64_t begin_ns;
    float length_ns;
    uint32_t step; /* its place in `all` */
};

/* Those of the rank's track that has most, in their order of time. */
struct swl_rank_steps {
    const struct swl_track *track; /* NULL if it has none */
    struct swl_step_mark *marks;
    size_t count;
};

struct swl_slow_step {
    uint32_t step;
    /* What took longer than in a usual step, on the lane where it did so most; NULL if nothing. */
    const struct swl_label *label;
    const struct swl_timeline_lane *lane;
    int64_t extra_ns;
};

struct swl_step_span {
    const struct swl_track *track;
    uint64_t number;
    int64_t begin_ns, end_ns;
};

/* Zeroed, it is empty. */
struct swl_steps {
    const char *name;
    SWL_ARRAY(struct swl_run_step) all;     /* by number */
    SWL_ARRAY(struct swl_rank_steps) ranks; /* by the rank's index */
    int64_t median_ns, p99_ns;
    struct swl_slow_step slowest[SWL_SLOWEST_STEPS];
    size_t slowest_count;
    bool cut_short;

    const struct swl_label *label; /* of a share's first */
    SWL_ARRAY(struct swl_step_span) of_rank;
    struct swl_map places; /* number -> all */
};

/* In this order; the first adds to a share's own. Each returns false when memory is out. */
bool swl_steps_add(struct swl_steps *steps, const struct swl_span *span, uint64_t number);
bool swl_steps_join(struct swl_steps *steps, const struct swl_steps *own);
bool swl_steps_end_rank(struct swl_steps *steps);
bool swl_steps_finish(struct swl_steps *steps);

/* The step that holds that moment of the track, or NULL. `latest` is the caller's, and speeds up a
 * search near the one before. */
const struct swl_step_mark *swl_step_at(const struct swl_steps *steps,
                                        const struct swl_track *track, int64_t ns, size_t *latest);

void swl_steps_free(struct swl_steps *steps);

#endif
