#include "timeline/shared.h"

#include "base/order.h"
#include "capture/format.h"
#include "timeline/doubts/findings.h"

struct gathering {
    struct swl_halves *shared;
    const struct swl_pass *pass;
};

/* Times on an unplaced counter of the lane's own compare with no other lane's. */
static uint32_t scope_of(const struct swl_model *model, const struct swl_track *track)
{
    return track->epoch->meta.counter.per_lane && !track->placed
               ? UINT32_MAX - track->index
               : (uint32_t)(track->epoch - model->epochs);
}

static int take_batch(void *context, const struct swl_batch *batch)
{
    const struct gathering *gathering = context;
    const struct swl_pass *pass = gathering->pass;
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->traits[row].kind != SWL_SPAN_HALF)
            continue;
        if (gathering->shared->all.count == 2 * (size_t)SWL_MOST_SHARED) {
            swl_find(pass->model, SWL_FINDING_LOSS,
                     "%s: only the first %u shared spans are read; where a span ends on the lane "
                     "that began it, use swl_begin_keyed(), which has no such limit",
                     pass->model->ranks[pass->rank_index].path, SWL_MOST_SHARED);
            /* What is left out is as good as lost. */
            struct swl_hole rest = { .begin_ns = batch->begin_ns[row], INT64_MAX };
            return swl_halves_add_hole(gathering->shared, &rest) ? 0 : swl_fail_memory(pass->error);
        }
        if (!swl_halves_add(gathering->shared, batch, row, scope_of(pass->model, batch->track)))
            return swl_fail_memory(pass->error);
    }
    return 0;
}

static int take_hole(void *context, const struct swl_hole *hole)
{
    const struct gathering *gathering = context;
    return swl_halves_add_hole(gathering->shared, hole) ? 0
                                                        : swl_fail_memory(gathering->pass->error);
}

/* Its end may come from any lane, so it is open for as long as its device is watched. */
static void settle_open(const struct swl_model *model, struct swl_half *span)
{
    const struct swl_track *track = span->track;
    const struct swl_trail *trail = &model->trails[track->index];
    const struct swl_timeline_device *device = track->lane->device;
    const struct swl_markers_header *last = &trail->survey.last_header;
    if (!(last->flags & SWL_LANE_OPEN) ||
        (span->launch && span->launch != SWL_LAUNCH_NAME(last->launch))) {
        span->traits.state = SWL_SPAN_PARTIAL;
        return;
    }
    int64_t until_ns = trail->clock_end_ns;
    if (track->epoch + 1 < device->epochs + device->epoch_count)
        span->traits.state = SWL_SPAN_CUT;
    else if (track->placed && !device->vanished && !(last->flags & SWL_LANE_UNPUBLISHED))
        until_ns = SWL_MAX(until_ns, swl_scale_host_ns(&trail->scale, device->rank->last));
    span->end.ns = SWL_MAX(until_ns, span->begin.ns);
}

static int by_track_then_begin(const void *left, const void *right)
{
    const struct swl_half *one = left, *other = right;
    return SWL_ORDER(one->track->index, other->track->index)
               ?: SWL_ORDER(one->begin.ns, other->begin.ns)
               ?: SWL_ORDER(one->serial, other->serial);
}

int swl_shared_gather(struct swl_halves *shared, const struct swl_pass *pass)
{
    struct gathering gathering = { shared, pass };
    struct swl_visitor visitor = { &gathering, take_batch, .hole = take_hole };
    struct swl_pass scout = { pass->model, pass->rank_index,   &visitor,
                              pass->error, .unfiltered = true, .for_halves = true };
    int rc = swl_pass_run(&scout);
    if (rc < 0)
        return rc;
    swl_halves_pair(shared);
    for (size_t i = 0; i < shared->all.count; i++)
        if (shared->all.items[i].traits.state == SWL_SPAN_OPEN)
            settle_open(pass->model, &shared->all.items[i]);
    swl_array_sort(&shared->all, by_track_then_begin);
    return 0;
}

static bool add_row(struct swl_batch *batch, const struct swl_halves *shared,
                    const struct swl_half *span, int64_t inside_ns, int64_t flight_ns)
{
    size_t row = batch->count;
    batch->track = span->track;
    batch->launch = span->launch;
    swl_batch_set(batch, row, span->label, span->traits, span->key, span->begin, span->end,
                  inside_ns);
    batch->flight_ns[row] = flight_ns;
    return swl_batch_end_row(
        batch, span->argument_count ? shared->arguments.items + span->first_argument : NULL,
        span->argument_count);
}

static int flush(struct swl_batch *batch, const struct swl_pass *pass)
{
    int rc = batch->count ? swl_pass_deliver(pass, batch) : 0;
    swl_batch_clear(batch);
    return rc;
}

int swl_shared_deliver(const struct swl_halves *shared, const struct swl_pass *pass)
{
    if (!shared->all.count)
        return 0;
    struct swl_batch *batch = calloc(1, sizeof *batch);
    int64_t mark_ns = INT64_MIN;
    int rc = batch ? 0 : swl_fail_memory(pass->error);
    for (size_t i = 0; rc >= 0 && i < shared->all.count; i++) {
        const struct swl_half *span = &shared->all.items[i];
        const struct swl_trail *trail = &pass->model->trails[span->track->index];
        int64_t from_ns = pass->unfiltered ? INT64_MIN : trail->from_ns;
        int64_t to_ns = pass->unfiltered ? INT64_MAX : trail->to_ns;
        if (!swl_is_within(from_ns, to_ns, span->begin.ns, span->end.ns) ||
            (!pass->unfiltered && (span->label->left_out || !span->track->lane->selected)))
            continue;
        if (span->track != batch->track)
            mark_ns = INT64_MIN;
        if (span->track != batch->track || span->launch != batch->launch ||
            batch->count == SWL_BATCH_ROWS)
            rc = flush(batch, pass);
        if (rc >= 0 &&
            !add_row(batch, shared, span,
                     swl_inside_ns(from_ns, to_ns, span->begin.ns, span->end.ns),
                     swl_inside_ns(from_ns, to_ns, SWL_MAX(mark_ns, span->begin.ns), span->end.ns)))
            rc = swl_fail_memory(pass->error);
        mark_ns = SWL_MAX(mark_ns, span->end.ns);
    }
    if (rc >= 0)
        rc = flush(batch, pass);
    if (batch)
        free(batch->arguments.items);
    free(batch);
    return rc;
}
