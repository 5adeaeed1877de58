/* Keeps a tally for each name on each device of one rank, and then folds them into rows. */
#ifndef SWL_REPORT_SUMMARY_BREAKDOWN_H
#define SWL_REPORT_SUMMARY_BREAKDOWN_H

#include "base/map.h"
#include "report/summary/cover.h"
#include "report/summary/summary.h"

/* When the spans of one name that tell of their work ran, over all ranks. */
struct swl_joint {
    const struct swl_track *track; /* any of theirs */
    bool on_two_clocks;
    struct swl_cover covers[SWL_NO_WORK];
};

/* What one track's nested spans add to a sum is within its length, so from here it cannot overflow.
 */
#define SWL_SAFE_SUM_NS ((int64_t)1 << 61)

struct swl_name_tally {
    const struct swl_track *track; /* of its latest span */
    struct swl_tally tally;
    const struct swl_label *label;
    const struct swl_timeline_device *device;
    struct swl_joint *joint; /* NULL until a span of `track` tells of its work */
};

/* Zeroed, it is empty. */
struct swl_tallies {
    SWL_ARRAY(struct swl_name_tally *) latest; /* by label */
    SWL_ARRAY(struct swl_name_tally *) of_rank;
    struct swl_map by_device;                  /* device, label -> of_rank */
    struct swl_map met;                        /* lane that lost markers, label -> of_rank */
    SWL_ARRAY(struct swl_name_tally) combined; /* by label */
    SWL_ARRAY(struct swl_joint *) joints;      /* likewise */
    struct swl_cover_store store;
};

struct swl_name_tally *swl_tallies_find_slowly(struct swl_tallies *tallies,
                                               const struct swl_track *track,
                                               const struct swl_label *label);

/* Makes room for all labels so far. False when memory is out. */
static inline bool swl_tallies_prepare(struct swl_tallies *tallies, size_t label_count)
{
    return swl_array_reserve(&tallies->latest, label_count);
}

/* The tally that a span belongs in, or NULL when memory is out. */
static inline struct swl_name_tally *swl_tallies_find(struct swl_tallies *tallies,
                                                      const struct swl_track *track,
                                                      const struct swl_label *label)
{
    struct swl_name_tally *latest = tallies->latest.items[label->index];
    return SWL_RARELY(!latest || latest->track != track)
               ? swl_tallies_find_slowly(tallies, track, label)
               : latest;
}

bool swl_tallies_find_joint(struct swl_tallies *tallies, struct swl_name_tally *name);

/*
 * Adds the `flops` and `bytes` of a closed span. A window clips a span but not its argument, so a
 * rate takes the whole of both. False when memory is out.
 */
SWL_HOT bool swl_tallies_add_work(struct swl_tallies *tallies, struct swl_name_tally *name,
                                  const struct swl_batch *batch, size_t row)
{
    for (size_t i = batch->first_argument[row]; i != batch->first_argument[row + 1]; i++) {
        const struct swl_argument *argument = &batch->arguments.items[i];
        struct swl_stretch_ns ran = { batch->begin_ns[row], batch->end_ns[row] };
        enum swl_work_kind kind = argument->label->work;
        if (kind == SWL_NO_WORK)
            continue;
        if (SWL_RARELY(!name->joint) && !swl_tallies_find_joint(tallies, name))
            return false;
        swl_work_add(kind == SWL_FLOPS ? &name->tally.sums.flops : &name->tally.sums.bytes,
                     (struct swl_work){ (double)argument->value, ran.end_ns - ran.begin_ns });
        swl_cover_add(&name->joint->covers[kind], &tallies->store, ran);
    }
    return true;
}

/* These return false when memory is out. `lanes` are the device's selected ones. */
bool swl_tallies_fold_device(struct swl_tallies *tallies, const struct swl_lane_summary *lanes,
                             struct swl_breakdown *breakdown);
bool swl_tallies_fold_combined(struct swl_tallies *tallies, struct swl_breakdown *breakdown);

/* Once all of a rank's devices are folded. */
void swl_tallies_end_rank(struct swl_tallies *tallies);

void swl_tallies_free(struct swl_tallies *tallies);

#endif
