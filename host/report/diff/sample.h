/* Walks a run again, for what a summary does not keep: single spans to pair, and distributions. */
#ifndef SWL_REPORT_DIFF_SAMPLE_H
#define SWL_REPORT_DIFF_SAMPLE_H

#include "report/diff/diff.h"

/* After the run's rows were added. It keeps `most` spans of a name on a device. */
int swl_diff_sample(struct swl_diff *diff, enum swl_side side, struct swl_timeline *timeline,
                    size_t most, struct swl_error *error);

/* A capture with no rank counts by its place among the inputs. */
static inline struct swl_change_place swl_change_place_of(const struct swl_timeline_device *device)
{
    const struct swl_timeline_rank *rank = device->rank;
    return (struct swl_change_place){ rank->meta.rank < 0 ? (int64_t)rank->index : rank->meta.rank,
                                      device->meta.device };
}

static inline struct swl_change_name swl_change_name_of(const struct swl_label *label)
{
    return (struct swl_change_name){ label->category, label->text, label->by };
}

#endif
