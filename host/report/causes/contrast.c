#include "report/causes/contrast.h"

#include "swl_region.h"
#include "timeline/selection/step.h"

#include <math.h>
#include <stdlib.h>

/* A delay in one tier drags the later ones along, so the first that explains it is named. */
enum tier {
    DEVICE_WORK,
    HOST_WORK,
    WAITING,
    TIERS,
};

/* One name on one lane of the rank that is being walked. */
struct cell {
    const struct swl_timeline_lane *lane;
    const struct swl_label *label;
    enum tier tier;
    double ns[SWL_SETS];
};

/* One name's growth in one set. */
struct leader {
    const struct swl_timeline_lane *lane;
    double ns, next_lane_ns, next_rank_ns;
};

struct name_growth {
    const struct swl_label *label;
    struct leader sets[SWL_SETS];
};

struct walker {
    const struct swl_usage *usage;
    const char *barrier;
    struct swl_contrast *contrast;
    SWL_ARRAY(struct cell) cells;
    SWL_ARRAY(uint32_t) latest;          /* by label: its latest cell */
    struct swl_map places;               /* lane, label -> cells */
    SWL_ARRAY(struct name_growth) names; /* by label and tier */
    struct swl_error *error;
};

static enum tier tier_of(const struct walker *walker, const struct swl_span *span)
{
    uint32_t role = span->track->lane->meta.role;
    enum swl_activity declared = swl_declared_activity(span, walker->barrier);
    if (swl_activity_waits(swl_activity_of(walker->usage, span->label, declared)))
        return WAITING;
    return role == SWL_WORKER && span->kind == SWL_SPAN_NESTED ? DEVICE_WORK : HOST_WORK;
}

static struct cell *cell_of(struct walker *walker, const struct swl_span *span)
{
    const struct swl_timeline_lane *lane = span->track->lane;
    uint32_t label = span->label->index;
    if (!swl_array_reserve(&walker->latest, (size_t)label + 1))
        return NULL;
    uint32_t place = walker->latest.items[label];
    struct cell *cells = walker->cells.items;
    if (place < walker->cells.count && cells[place].lane == lane &&
        cells[place].label == span->label)
        return &cells[place];
    if ((place = swl_map_get(&walker->places, lane->index, label)) == SWL_MAP_NONE) {
        place = (uint32_t)walker->cells.count;
        struct cell cell = { lane, span->label, .tier = tier_of(walker, span) };
        if (!swl_array_append(&walker->cells, cell) ||
            !swl_map_put(&walker->places, lane->index, label, place))
            return NULL;
    }
    walker->latest.items[label] = place;
    return &walker->cells.items[place];
}

static void follow(const struct swl_contrast *contrast, const struct swl_span *span, uint32_t step)
{
    for (size_t i = 0; i < contrast->followed_count; i++) {
        const struct swl_followed *followed = &contrast->followed[i];
        if (followed->cause->label != span->label)
            continue;
        bool elsewhere = !swl_lies_in(span->track->lane, &followed->cause->where);
        followed->steps[step].ns[elsewhere] += (double)span->self_ns;
        followed->steps[step].count[elsewhere]++;
    }
}

static int on_span(void *context, const struct swl_span *span, bool opened)
{
    struct walker *walker = context;
    (void)opened;
    if (span->state != SWL_SPAN_CLOSED || span->kind > SWL_SPAN_KEYED || swl_is_dispatch(span) ||
        span->track->lane->meta.role > SWL_HOST_THREAD)
        return 0;
    if (span->kind == SWL_SPAN_KEYED && swl_names_step(span->label, walker->usage->steps.name))
        return 0; /* it has no self time, and would explain itself */
    const struct swl_step_mark *mark =
        swl_step_at(&walker->usage->steps, span->track, span->begin.ns);
    if (!mark)
        return 0;
    struct cell *cell = cell_of(walker, span);
    if (!cell)
        return swl_fail_memory(walker->error);
    double ns = (double)(span->kind == SWL_SPAN_KEYED ? span->inside_ns : span->self_ns);
    for (unsigned sets = walker->contrast->sets[mark->step]; sets; sets &= sets - 1)
        cell->ns[__builtin_ctz(sets)] += ns;
    follow(walker->contrast, span, mark->step);
    return 0;
}

/* Ranks come one after another, so a leader of another rank than the cell's is of an earlier one.
 */
static void contend(struct leader *leader, const struct swl_timeline_lane *lane, double ns)
{
    bool same_rank = leader->lane && leader->lane->device->rank == lane->device->rank;
    double *next_ns = same_rank ? &leader->next_lane_ns : &leader->next_rank_ns;
    *next_ns = fmax(*next_ns, fmin(leader->ns, ns));
    if (ns > leader->ns)
        *leader =
            (struct leader){ lane, ns, same_rank ? leader->next_lane_ns : 0, leader->next_rank_ns };
}

static int on_rank_done(void *context, size_t rank_index)
{
    struct walker *walker = context;
    const struct swl_rank_steps *rank = &walker->usage->steps.ranks.items[rank_index];
    double counts[SWL_SETS] = { 0 };
    for (size_t i = 0; i < rank->count; i++)
        for (unsigned sets = walker->contrast->sets[rank->marks[i].step]; sets; sets &= sets - 1)
            counts[__builtin_ctz(sets)]++;
    for (size_t i = 0; counts[SWL_SET_USUAL] > 0 && i < walker->cells.count; i++) {
        const struct cell *cell = &walker->cells.items[i];
        size_t place = (size_t)cell->label->index * TIERS + cell->tier;
        if (!swl_array_reserve(&walker->names, place + 1))
            return swl_fail_memory(walker->error);
        walker->names.items[place].label = cell->label;
        for (size_t set = SWL_SET_USUAL + 1; set < SWL_SETS; set++)
            contend(&walker->names.items[place].sets[set], cell->lane,
                    cell->ns[set] - cell->ns[SWL_SET_USUAL] * counts[set] / counts[SWL_SET_USUAL]);
    }
    walker->cells.count = 0;
    swl_map_free(&walker->places);
    return 0;
}

/* What grew on one rank alone makes the others wait as long, in a span not known as a wait. */
static double weight_of(const struct leader *leader)
{
    return leader->ns * (leader->next_rank_ns < leader->ns / 3 ? 2 : 1);
}

static struct swl_growth growth_of(const struct walker *walker, size_t set)
{
    double extra_ns = walker->contrast->extra_ns[set];
    for (size_t tier = 0; extra_ns > 0 && tier < TIERS; tier++) {
        const struct name_growth *most = NULL;
        for (size_t i = tier; i < walker->names.capacity; i += TIERS) {
            const struct leader *own = &walker->names.items[i].sets[set];
            if (own->ns > extra_ns / 3 && (!most || weight_of(own) > weight_of(&most->sets[set])))
                most = &walker->names.items[i];
        }
        if (!most)
            continue;
        const struct leader *leader = &most->sets[set];
        bool one_rank = tier != WAITING && leader->next_rank_ns < leader->ns / 3;
        return (struct swl_growth){ most->label, leader->lane, leader->ns, one_rank,
                                    one_rank && leader->next_lane_ns < leader->ns / 3 };
    }
    return (struct swl_growth){ 0 };
}

int swl_contrast_steps(struct swl_timeline *timeline, const struct swl_usage *usage,
                       const char *barrier, struct swl_contrast *contrast, struct swl_error *error)
{
    struct walker walker = { usage, barrier, contrast, .error = error };
    struct swl_visitor visitor = { &walker, .span = on_span, .rank_done = on_rank_done };
    int rc = swl_timeline_walk(timeline, &visitor, error);
    for (size_t set = SWL_SET_USUAL + 1; rc == 0 && set < SWL_SETS; set++)
        contrast->growths[set] = growth_of(&walker, set);
    free(walker.cells.items);
    free(walker.latest.items);
    free(walker.names.items);
    swl_map_free(&walker.places);
    return rc;
}
