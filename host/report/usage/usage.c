#include "report/usage/usage.h"

#include "base/order.h"
#include "report/summary/summary.h"
#include "swl_region.h"
#include "timeline/links/launch.h"
#include "timeline/selection/step.h"

_Static_assert(SWL_SPAN_NESTED == 0 && SWL_SPAN_KEYED == 1, "a kind is a part of a slot");

#define CACHED_ARGUMENTS 4
#define SWL_LEVEL_DEPTH 0xffffu

struct argument_place {
    const struct swl_label *label;
    uint32_t row;
    bool is_size;
};

/* A use, while its rank is being walked. */
struct live_use {
    struct swl_use use;
    const struct swl_timeline_lane *lane;
    int64_t children_bits; /* not 0 if any span had time in children */
    uint64_t next_look;    /* the count at which look_closer() is due */
    uint32_t level;
    bool is_step;
    struct swl_visits visits;
    struct argument_place arguments[CACHED_ARGUMENTS]; /* by their place in the latest span */
};

struct gatherer {
    struct swl_usage *usage;
    const struct swl_timeline *timeline;
    const char *barrier, *step;
    SWL_ARRAY(struct live_use *) latest; /* by slot */
    SWL_ARRAY(struct live_use *) live;
    struct swl_map live_places;           /* lane, slot -> live */
    SWL_ARRAY(struct swl_visits) earlier; /* of the last lane of a kind to run a name */
    struct swl_map earlier_places;        /* kind, label -> earlier */
    struct swl_step_counter *counters;    /* by the lane's index */
    struct swl_error *error;
};

static size_t slot_of(const struct swl_span *span)
{
    return 2 * (size_t)span->label->index + (span->kind == SWL_SPAN_KEYED);
}

static uint32_t add_use(struct gatherer *gatherer, const struct swl_span *span)
{
    uint32_t place = (uint32_t)gatherer->live.count;
    struct live_use *live = calloc(1, sizeof *live);
    if (!live || !swl_array_append(&gatherer->live, live)) {
        free(live);
        return SWL_MAP_NONE;
    }
    live->use.label = span->label;
    live->use.activity = (uint8_t)swl_declared_activity(span, gatherer->barrier);
    live->use.keyed = span->kind == SWL_SPAN_KEYED;
    live->lane = span->track->lane;
    live->next_look = 1;
    live->level = swl_task_level(span);
    live->is_step = swl_names_step(span->label, gatherer->step);
    live->visits.track = span->track;
    return swl_map_put(&gatherer->live_places, live->lane->index, slot_of(span), place)
               ? place
               : SWL_MAP_NONE;
}

static __attribute__((noinline)) struct live_use *
find_use_slowly(struct gatherer *gatherer, const struct swl_batch *batch, size_t row)
{
    const struct swl_span whole = swl_batch_span(batch, row), *span = &whole;
    size_t slot = slot_of(span);
    uint32_t place = swl_map_get(&gatherer->live_places, span->track->lane->index, slot);
    if (place == SWL_MAP_NONE)
        place = add_use(gatherer, span);
    if (place == SWL_MAP_NONE)
        return NULL;
    return gatherer->latest.items[slot] = gatherer->live.items[place];
}

static bool add_step(struct gatherer *gatherer, const struct swl_span *span)
{
    uint64_t number;
    bool whole = span->inside_ns == span->end.ns - span->begin.ns;
    if (!swl_number_step(&gatherer->counters[span->track->lane->index], span, &number) || !whole)
        return true;
    return swl_steps_add(&gatherer->usage->steps, span, number);
}

/* After loss, a span's count no longer says which of another lane's it matches. */
static __attribute__((noinline)) bool look_closer(struct gatherer *gatherer, struct live_use *live,
                                                  const struct swl_batch *batch, size_t row)
{
    const struct swl_span whole = swl_batch_span(batch, row), *span = &whole;
    if (live->is_step) {
        live->next_look++;
        return add_step(gatherer, span);
    }
    if (span->track != live->visits.track || gatherer->counters[live->lane->index].lost)
        return true;
    struct swl_visit *visit = swl_array_push(&live->visits.chosen);
    if (visit)
        *visit = (struct swl_visit){ span->begin.ns, span->end.ns };
    live->visits.error_ns = SWL_MAX(live->visits.error_ns, span->error_ns);
    live->next_look = swl_next_visit(live->use.count);
    return visit;
}

static __attribute__((noinline)) bool place_argument(struct gatherer *gatherer,
                                                     const struct live_use *live,
                                                     const struct swl_label *label,
                                                     struct argument_place *place)
{
    *place =
        (struct argument_place){ label,
                                 swl_values_find(&gatherer->usage->values, label, live->use.label),
                                 label->work != SWL_NO_WORK };
    gatherer->usage->lanes[live->lane->index].launches |= !strcmp(label->text, SWL_LAUNCH_ARGUMENT);
    return place->row != SWL_MAP_NONE;
}

static bool add_arguments(struct gatherer *gatherer, struct live_use *live,
                          const struct swl_batch *batch, size_t row)
{
    const struct swl_argument *argument = batch->arguments.items + batch->first_argument[row];
    for (size_t i = 0, count = swl_batch_argument_count(batch, row); i < count; i++, argument++) {
        struct argument_place *place = &live->arguments[i % CACHED_ARGUMENTS];
        if (SWL_RARELY(place->label != argument->label) &&
            !place_argument(gatherer, live, argument->label, place))
            return false;
        swl_value_add(&gatherer->usage->values.rows.items[place->row], argument->value);
        if (place->is_size)
            live->use.size += (double)argument->value;
    }
    return true;
}

SWL_HOT bool add_row(struct gatherer *gatherer, struct live_use *live,
                     const struct swl_batch *batch, size_t row, int64_t self_ns)
{
    swl_add(&live->use.self_ns, self_ns);
    live->children_bits |= self_ns ^ batch->inside_ns[row];
    live->use.squares += (double)self_ns * (double)self_ns;
    if (SWL_RARELY(++live->use.count == live->next_look) &&
        !look_closer(gatherer, live, batch, row))
        return false;
    return !swl_batch_argument_count(batch, row) || add_arguments(gatherer, live, batch, row);
}

static int on_batch(void *context, const struct swl_batch *batch)
{
    struct gatherer *gatherer = context;
    const struct swl_timeline_lane *lane = batch->track->lane;
    if (!swl_array_reserve(&gatherer->latest, 2 * gatherer->timeline->label_count))
        return swl_fail_memory(gatherer->error);
    struct live_use **latest = gatherer->latest.items;
    for (size_t row = 0, count = batch->count; row < count; row++) {
        size_t kind = batch->traits[row].kind;
        if (SWL_RARELY(batch->traits[row].state != SWL_SPAN_CLOSED || kind > SWL_SPAN_KEYED))
            continue;
        struct live_use *live = latest[2 * (size_t)batch->label[row]->index + kind];
        if (SWL_RARELY(!live || live->lane != lane) &&
            !(live = find_use_slowly(gatherer, batch, row)))
            return swl_fail_memory(gatherer->error);
        if (!add_row(gatherer, live, batch, row,
                     kind ? batch->inside_ns[row] : batch->self_ns[row]))
            return swl_fail_memory(gatherer->error);
    }
    return 0;
}

static int on_sample(void *context, const struct swl_sample *sample)
{
    struct gatherer *gatherer = context;
    return swl_values_sample(&gatherer->usage->values, sample) ? 0
                                                               : swl_fail_memory(gatherer->error);
}

static int on_hole(void *context, const struct swl_hole *hole)
{
    struct gatherer *gatherer = context;
    int64_t from_ns, to_ns;
    swl_timeline_window(gatherer->timeline, hole->track, &from_ns, &to_ns);
    from_ns = SWL_MAX(from_ns, hole->begin_ns);
    to_ns = SWL_MIN(to_ns, hole->end_ns);
    swl_add(&gatherer->usage->lanes[hole->track->lane->index].hole_ns,
            to_ns > from_ns ? to_ns - from_ns : 0);
    gatherer->counters[hole->track->lane->index].lost = true;
    return 0;
}

/* Weighs the visits against those of the lane before, and keeps them for the next. */
static bool weigh_visits(struct gatherer *gatherer, struct live_use *live)
{
    struct swl_usage *usage = gatherer->usage;
    uint32_t kind = usage->kinds.of_lane[live->lane->index], label = live->use.label->index;
    if (live->use.has_children || live->use.keyed || live->visits.chosen.count < SWL_LEAST_VISITS)
        return true;
    uint32_t place = swl_map_get(&gatherer->earlier_places, kind, label);
    if (place == SWL_MAP_NONE) {
        place = (uint32_t)gatherer->earlier.count;
        if (!swl_array_append(&gatherer->earlier, (struct swl_visits){ 0 }) ||
            !swl_map_put(&gatherer->earlier_places, kind, label, place))
            return false;
    }
    if (!swl_array_reserve(&usage->meetings, (size_t)label + 1))
        return false;
    struct swl_visits earlier = gatherer->earlier.items[place];
    swl_weigh_meeting(&usage->meetings.items[label], &live->visits, &earlier);
    gatherer->earlier.items[place] = live->visits;
    live->visits = earlier;
    return true;
}

static bool keep_lane(struct gatherer *gatherer, struct live_use **lives, size_t count)
{
    struct swl_usage *usage = gatherer->usage;
    struct swl_lane_usage *lane = &usage->lanes[lives[0]->lane->index];
    int64_t origin_ns = INT64_MAX;
    uint32_t level = SWL_NO_TASKS;
    for (size_t i = 0; i < count; i++) {
        const struct live_use *live = lives[i];
        if (live->visits.chosen.count)
            origin_ns = SWL_MIN(origin_ns, live->visits.chosen.items->begin_ns);
        if (!live->is_step && !live->use.keyed && live->use.activity != SWL_ACTIVITY_WAIT)
            level = SWL_MIN(level, live->level);
    }
    lane->task_depth = level == SWL_NO_TASKS ? level : level & SWL_LEVEL_DEPTH;
    lane->first_use = usage->uses.count;
    lane->use_count = count;
    if (!swl_array_reserve(&usage->uses, usage->uses.count + count))
        return false;
    for (size_t i = 0; i < count; i++) {
        lives[i]->use.has_children = lives[i]->children_bits != 0;
        lives[i]->visits.origin_ns = origin_ns;
        lives[i]->visits.span_count = lives[i]->use.count;
        lives[i]->visits.total_ns = lives[i]->use.self_ns;
        usage->uses.items[usage->uses.count++] = lives[i]->use;
        if (!weigh_visits(gatherer, lives[i]))
            return false;
    }
    return true;
}

static int by_lane_then_label(const void *a, const void *b)
{
    const struct live_use *one = *(struct live_use *const *)a,
                          *other = *(struct live_use *const *)b;
    return SWL_ORDER(one->lane->index, other->lane->index)
               ?: SWL_ORDER(one->use.label->index, other->use.label->index)
               ?: SWL_ORDER(one->use.keyed, other->use.keyed);
}

static void forget_rank(struct gatherer *gatherer)
{
    for (size_t i = 0; i < gatherer->live.count; i++) {
        struct live_use *live = gatherer->live.items[i];
        size_t slot = 2 * (size_t)live->use.label->index + live->use.keyed;
        if (slot < gatherer->latest.capacity)
            gatherer->latest.items[slot] = NULL;
        free(live->visits.chosen.items);
        free(live);
    }
    gatherer->live.count = 0;
    swl_map_free(&gatherer->live_places);
    swl_values_end_rank(&gatherer->usage->values);
}

static int on_rank_done(void *context, size_t rank_index)
{
    struct gatherer *gatherer = context;
    struct live_use **lives = gatherer->live.items;
    bool fine = swl_steps_end_rank(&gatherer->usage->steps);
    (void)rank_index;
    swl_array_sort(&gatherer->live, by_lane_then_label);
    for (size_t first = 0, end = 0; fine && first < gatherer->live.count; first = end) {
        while (end < gatherer->live.count && lives[end]->lane == lives[first]->lane)
            end++;
        fine = keep_lane(gatherer, lives + first, end - first);
    }
    forget_rank(gatherer);
    return fine ? 0 : swl_fail_memory(gatherer->error);
}

/* Only the last rank completes the evidence of where lanes meet. */
static void settle_waits(struct swl_usage *usage, struct swl_lane_usage *lane)
{
    for (size_t i = lane->first_use; i < lane->first_use + lane->use_count; i++) {
        struct swl_use *use = &usage->uses.items[i];
        use->activity = (uint8_t)swl_activity_of(usage, use->label, use->activity);
        swl_add(&lane->wait_ns,
                swl_activity_waits(use->activity) && !use->keyed ? use->self_ns : 0);
    }
}

static int walk(struct swl_timeline *timeline, struct swl_summary *summary,
                struct gatherer *gatherer)
{
    struct swl_usage *usage = gatherer->usage;
    struct swl_visitor visitor = { gatherer, .batch = on_batch, .sample = on_sample,
                                   .hole = on_hole, .rank_done = on_rank_done };
    usage->lanes = calloc(timeline->lane_count + 1, sizeof *usage->lanes);
    gatherer->counters = calloc(timeline->lane_count + 1, sizeof *gatherer->counters);
    if (!usage->lanes || !gatherer->counters || !swl_kinds_find(timeline, &usage->kinds))
        return swl_fail_memory(gatherer->error);
    for (size_t i = 0; i < timeline->lane_count; i++)
        gatherer->counters[i].next = timeline->selection.first_step;
    int rc = swl_summarize_with(timeline, &visitor, summary, gatherer->error);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < timeline->lane_count; i++)
        settle_waits(usage, &usage->lanes[i]);
    return swl_steps_finish(&usage->steps) ? 0 : swl_fail_memory(gatherer->error);
}

int swl_usage_gather(struct swl_timeline *timeline, const char *barrier,
                     struct swl_summary *summary, struct swl_usage *usage, struct swl_error *error)
{
    struct gatherer gatherer = { usage, timeline, barrier, timeline->selection.step,
                                 .error = error };
    int rc = walk(timeline, summary, &gatherer);
    forget_rank(&gatherer);
    for (size_t i = 0; i < gatherer.earlier.count; i++)
        free(gatherer.earlier.items[i].chosen.items);
    free(gatherer.earlier.items);
    swl_map_free(&gatherer.earlier_places);
    free(gatherer.latest.items);
    free(gatherer.live.items);
    free(gatherer.counters);
    return rc;
}

void swl_usage_free(struct swl_usage *usage)
{
    swl_kinds_free(&usage->kinds);
    swl_steps_free(&usage->steps);
    swl_values_free(&usage->values);
    free(usage->uses.items);
    free(usage->lanes);
    free(usage->meetings.items);
}
