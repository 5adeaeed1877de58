/* What reports call ranks, lanes and tasks, and which of their times they may subtract. */
#ifndef SWL_REPORT_PLACE_H
#define SWL_REPORT_PLACE_H

#include "timeline/timeline.h"
#include "json/writer.h"

/* Returned by value, as struct swl_shown is. */
struct swl_phrase {
    char text[320];
};

/* Cuts what is too long between characters. */
struct swl_phrase swl_phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "rank 3", or the capture's path if it has no rank. */
struct swl_phrase swl_rank_phrase(const struct swl_timeline_rank *rank);

/* "rank 3", "device 1" or "rank 3, device 1": as much as tells it from the others. */
struct swl_phrase swl_device_phrase(const struct swl_timeline *timeline,
                                    const struct swl_timeline_device *device);

/* "lane 5", or where there are several devices, "lane 5 of rank 3". */
struct swl_phrase swl_lane_phrase(const struct swl_timeline *timeline,
                                  const struct swl_timeline_lane *lane);

/* A span, as far as is needed to find it again. */
struct swl_span_id {
    const struct swl_track *track; /* NULL: there is none */
    const struct swl_label *label;
    uint64_t task;
    bool has_task;
};

static inline struct swl_span_id swl_span_id(const struct swl_span *span)
{
    return (struct swl_span_id){ span->track, span->label, span->task, span->has_task };
}

/* "matmul #7", or without a task id, "matmul". */
struct swl_phrase swl_span_phrase(const struct swl_span_id *span);

/* Whether its times may be subtracted from those of its epoch's other tracks. */
bool swl_shares_clock(const struct swl_track *track);

/* The same for all tracks that one counter stamped. */
const void *swl_counter_of(const struct swl_track *track);

bool swl_comparable(const struct swl_track *one, const struct swl_track *other);

/* How far the track's counter jumps at once, at its declared rate; at least 1. */
int64_t swl_step_ns(const struct swl_track *track);

/* What a difference between two comparable times must exceed to mean anything. */
int64_t swl_difference_bound_ns(const struct swl_track *one, int64_t one_error_ns,
                                const struct swl_track *other, int64_t other_error_ns);

/* The JSON members that say where: capture and rank; then device; then lane. */
json_t *swl_json_rank(const struct swl_timeline_rank *rank);
json_t *swl_json_device(const struct swl_timeline_device *device);
json_t *swl_json_lane(const struct swl_timeline_lane *lane);

/* Those of the rank, with its path and its host. */
json_t *swl_json_capture(const struct swl_timeline_rank *rank);

/* The members category, name and task. */
json_t *swl_json_span(const struct swl_span_id *span);

#endif
