/* Joins every host to the first, by the spans of one name that their ranks share. */
#include "base/quantity.h"
#include "timeline/doubts/findings.h"
#include "timeline/pass.h"

#include <stdlib.h>
#include <string.h>

/* One barrier is told from another by its task id, and by how often its lane has had that id. */
struct barrier {
    uint64_t task;
    uint32_t repeat;
    struct swl_barrier_pass pass;
};

struct barriers {
    const struct swl_model *model;
    SWL_ARRAY(struct barrier) all;
    struct swl_map places;  /* in `all` */
    struct swl_map repeats; /* by lane and task id */
    bool uncountable;       /* some were left out, since missing markers spoil counting them */
    struct swl_error *error;
};

/* A host is in a barrier from when its last rank entered until its first one left. */
static void tighten(struct swl_barrier_pass *pass, const struct swl_barrier_pass *other)
{
    if (other->enter.ns - other->enter.error_ns > pass->enter.ns - pass->enter.error_ns)
        pass->enter = other->enter;
    if (other->leave.ns + other->leave.error_ns < pass->leave.ns + pass->leave.error_ns)
        pass->leave = other->leave;
}

static bool is_whole(const struct swl_model *model, const struct swl_timeline_lane *lane)
{
    return !lane->markers.lost && !lane->markers.evicted && !(lane->flags & SWL_LANE_UNCOUNTED) &&
           !model->sources.items[lane->device->rank->index].catalog->damage.count;
}

static bool add(struct barriers *barriers, const struct barrier *barrier)
{
    uint32_t place = swl_map_get(&barriers->places, barrier->task, barrier->repeat);
    if (place != SWL_MAP_NONE) {
        tighten(&barriers->all.items[place].pass, &barrier->pass);
        return true;
    }
    struct barrier *added = swl_array_push(&barriers->all);
    if (added)
        *added = *barrier;
    return added && swl_map_put(&barriers->places, barrier->task, barrier->repeat,
                                (uint32_t)barriers->all.count - 1);
}

static int on_span(void *context, const struct swl_span *span, bool opened)
{
    struct barriers *barriers = context;
    const struct swl_timeline_lane *lane = span->track->lane;
    (void)opened;
    if (span->kind == SWL_SPAN_INSTANT || !span->track->placed ||
        strcmp(span->label->text, barriers->model->options.barrier) != 0)
        return 0;
    uint32_t repeat = swl_map_get(&barriers->repeats, lane->index, span->task) + 1; /* from none */
    struct barrier barrier = {
        span->task, repeat, { { span->begin.ns, span->error_ns }, { span->end.ns, span->error_ns } }
    };
    bool countable = (span->has_task && !repeat) || is_whole(barriers->model, lane);
    barriers->uncountable |= !countable;
    if (!swl_map_put(&barriers->repeats, lane->index, span->task, repeat) ||
        (countable && span->state == SWL_SPAN_CLOSED && !add(barriers, &barrier)))
        return swl_fail_memory(barriers->error);
    return 0;
}

static int gather(struct swl_model *model, size_t host, struct barriers *barriers,
                  struct swl_error *error)
{
    struct swl_visitor visitor = { barriers, .span = on_span };
    struct swl_pass pass = { model, 0, &visitor, error, .unfiltered = true };
    int rc = 0;
    *barriers = (struct barriers){ .model = model, .error = error };
    for (; rc >= 0 && pass.rank_index < model->shown.rank_count; pass.rank_index++) {
        if (model->sources.items[pass.rank_index].host == host)
            rc = swl_pass_run(&pass);
        swl_map_free(&barriers->repeats);
    }
    return rc;
}

static void free_barriers(struct barriers *barriers)
{
    free(barriers->all.items);
    swl_map_free(&barriers->places);
}

static const char *path_of(const struct swl_model *model, size_t host)
{
    return model->ranks[model->hosts.items[host].first_rank].path;
}

static int check_join(struct swl_model *model, size_t host, const struct barriers *axis,
                      const struct barriers *own, struct swl_error *error)
{
    const struct swl_join *join = model->hosts.items[host].join;
    const struct swl_clock_report *report = join ? swl_join_report(join) : NULL;
    const char *name = model->options.barrier;
    if (!report || !report->placed)
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s and %s share no finished span '%s' (they have %zu and %zu), so their "
                        "hosts cannot be joined; %s",
                        path_of(model, 0), path_of(model, host), name, axis->all.count,
                        own->all.count,
                        axis->uncountable || own->uncountable
                            ? "where markers are missing, each barrier needs a task id of its own"
                            : "put that span around a barrier, with the same task id on all ranks");
    if (report->change_count || report->rejected_facts)
        swl_find(model, SWL_FINDING_CLOCK,
                 "the spans '%s' of %s and %s fit no steady pair of clocks, so times across them "
                 "are in doubt; see that nobody leaves that span before everybody has entered it",
                 name, path_of(model, 0), path_of(model, host));
    return 0;
}

static int join_host(struct swl_model *model, size_t host, const struct barriers *axis,
                     struct swl_error *error)
{
    struct barriers own;
    int rc = gather(model, host, &own, error);
    struct swl_meeting *meetings = calloc(own.all.count + 1, sizeof *meetings);
    size_t count = 0;
    if (rc >= 0 && !meetings)
        rc = swl_fail_memory(error);
    for (size_t i = 0; rc >= 0 && i < own.all.count; i++) {
        const struct barrier *barrier = &own.all.items[i];
        uint32_t place = swl_map_get(&axis->places, barrier->task, barrier->repeat);
        if (place < axis->all.count)
            meetings[count++] = (struct swl_meeting){ barrier->pass, axis->all.items[place].pass };
    }
    if (rc >= 0 && count)
        rc = swl_join_open(meetings, count, &model->hosts.items[host].join, error);
    if (rc >= 0)
        rc = check_join(model, host, axis, &own, error);
    free(meetings);
    free_barriers(&own);
    return rc;
}

static int move_rank(struct swl_model *model, size_t rank_index, struct swl_error *error)
{
    const struct swl_rank_source *source = &model->sources.items[rank_index];
    const struct swl_join *join = model->hosts.items[source->host].join;
    if (!join)
        return 0;
    const struct swl_clock *clock = swl_join_clock(join);
    model->ranks[rank_index].join_error_ns =
        swl_clock_median_error_ns(clock, swl_clock_covered(clock));
    for (size_t i = source->first_track; i < source->first_track + source->track_count; i++)
        model->trails[i].scale.join = model->tracks[i].placed ? join : NULL;
    return swl_extents_measure(model, rank_index, error);
}

int swl_barrier_join(struct swl_model *model, struct swl_error *error)
{
    struct barriers axis;
    int rc = gather(model, 0, &axis, error);
    for (size_t host = 1; rc >= 0 && host < model->hosts.count; host++)
        rc = join_host(model, host, &axis, error);
    for (size_t i = 0; rc >= 0 && i < model->shown.rank_count; i++)
        rc = move_rank(model, i, error);
    free_barriers(&axis);
    return rc;
}
