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

/* One name on one lane of a share. */
struct cell {
    const struct swl_timeline_lane *lane;
    const struct swl_label *label;
    enum swl_activity declared;
    bool keyed;         /* its first span */
    unsigned followed;  /* a bit for each cause that has its name */
    unsigned elsewhere; /* and for each at whose place it is not */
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
    SWL_ARRAY(struct name_growth) names; /* by label and tier */
    struct swl_error *error;
};

struct share {
    const struct walker *walker;
    SWL_ARRAY(struct cell) cells;
    SWL_ARRAY(uint32_t) latest;                           /* by label: its latest cell */
    struct swl_map places;                                /* lane, label -> cells */
    struct swl_step_lengths *followed[SWL_MOST_FOLLOWED]; /* NULL until it has any */
    size_t latest_mark;
    struct swl_error *error;
};

static enum tier tier_of(const struct walker *walker, const struct cell *cell)
{
    if (swl_activity_waits(swl_activity_of(walker->usage, cell->label->common, cell->declared)))
        return WAITING;
    return cell->lane->meta.role == SWL_WORKER && !cell->keyed ? DEVICE_WORK : HOST_WORK;
}

static bool add_cell(struct share *share, const struct swl_span *span)
{
    const struct swl_contrast *contrast = share->walker->contrast;
    struct cell cell = { span->track->lane, span->label,
                         swl_declared_activity(span, share->walker->barrier),
                         .keyed = span->kind == SWL_SPAN_KEYED };
    for (size_t i = 0; i < contrast->followed_count; i++) {
        const struct swl_cause *cause = contrast->followed[i].cause;
        if (!cause->label || !swl_labels_alike(cause->label, span->label))
            continue;
        cell.followed |= 1u << i;
        cell.elsewhere |= (unsigned)!swl_lies_in(cell.lane, &cause->where) << i;
        if (!share->followed[i] &&
            !(share->followed[i] =
                  calloc(share->walker->usage->steps.all.count, sizeof(struct swl_step_lengths))))
            return false;
    }
    return swl_array_append(&share->cells, cell) &&
           swl_map_put(&share->places, cell.lane->index, cell.label->index,
                       (uint32_t)share->cells.count - 1);
}

static struct cell *cell_of(struct share *share, const struct swl_batch *batch, size_t row)
{
    const struct swl_timeline_lane *lane = batch->track->lane;
    const struct swl_label *label = batch->label[row];
    if (!swl_array_reserve(&share->latest, (size_t)label->index + 1))
        return NULL;
    uint32_t place = share->latest.items[label->index];
    struct cell *cells = share->cells.items;
    if (place < share->cells.count && cells[place].lane == lane && cells[place].label == label)
        return &cells[place];
    if ((place = swl_map_get(&share->places, lane->index, label->index)) == SWL_MAP_NONE) {
        struct swl_span span = swl_batch_span(batch, row);
        place = (uint32_t)share->cells.count;
        if (!add_cell(share, &span))
            return NULL;
    }
    share->latest.items[label->index] = place;
    return &share->cells.items[place];
}

static bool add_span(struct share *share, const struct swl_batch *batch, size_t row, uint32_t step)
{
    struct cell *cell = cell_of(share, batch, row);
    if (!cell)
        return false;
    double self_ns = (double)batch->self_ns[row];
    double ns = batch->traits[row].kind == SWL_SPAN_KEYED ? (double)batch->inside_ns[row] : self_ns;
    for (unsigned sets = share->walker->contrast->sets[step]; sets; sets &= sets - 1)
        cell->ns[__builtin_ctz(sets)] += ns;
    for (unsigned causes = cell->followed; causes; causes &= causes - 1) {
        int i = __builtin_ctz(causes);
        share->followed[i][step].ns[cell->elsewhere >> i & 1] += self_ns;
        share->followed[i][step].count[cell->elsewhere >> i & 1]++;
    }
    return true;
}

/* A dispatch is no work; and a keyed step has no self time, so it would explain itself. */
static bool explains(const struct swl_steps *steps, const struct swl_batch *batch, size_t row)
{
    struct swl_traits traits = batch->traits[row];
    return traits.state == SWL_SPAN_CLOSED &&
           (traits.kind == SWL_SPAN_NESTED ||
            (traits.kind == SWL_SPAN_KEYED && batch->track->lane->meta.role != SWL_SCHEDULER &&
             !swl_names_step(batch->label[row], steps->name)));
}

static int on_batch(void *context, const struct swl_batch *batch)
{
    struct share *share = context;
    const struct swl_steps *steps = &share->walker->usage->steps;
    if (batch->track->lane->meta.role > SWL_HOST_THREAD)
        return 0;
    for (size_t row = 0; row < batch->count; row++) {
        const struct swl_step_mark *mark =
            explains(steps, batch, row)
                ? swl_step_at(steps, batch->track, batch->begin_ns[row], &share->latest_mark)
                : NULL;
        if (mark && !add_span(share, batch, row, mark->step))
            return swl_fail_memory(share->error);
    }
    return 0;
}

static int start_share(void *context, struct swl_visitor *visitor, struct swl_error *error)
{
    struct share *share = malloc(sizeof *share);
    if (!share)
        return swl_fail_memory(error);
    *share = (struct share){ context, .error = error };
    *visitor = (struct swl_visitor){ share, .batch = on_batch };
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

/* The cells are all of one rank. */
static bool take_cells(struct walker *walker, const struct cell *cells, size_t count)
{
    const struct swl_rank_steps *rank =
        &walker->usage->steps.ranks.items[cells->lane->device->rank->index];
    size_t counts[SWL_SETS] = { 0 };
    for (size_t i = 0; i < rank->count; i++)
        for (unsigned sets = walker->contrast->sets[rank->marks[i].step]; sets; sets &= sets - 1)
            counts[__builtin_ctz(sets)]++;
    for (const struct cell *cell = cells; counts[SWL_SET_USUAL] && cell < cells + count; cell++) {
        size_t place = (size_t)cell->label->common->index * TIERS + tier_of(walker, cell);
        if (!swl_array_reserve(&walker->names, place + 1))
            return false;
        walker->names.items[place].label = cell->label->common;
        for (size_t set = SWL_SET_USUAL + 1; set < SWL_SETS; set++)
            contend(&walker->names.items[place].sets[set], cell->lane,
                    cell->ns[set] - cell->ns[SWL_SET_USUAL] * (double)counts[set] /
                                        (double)counts[SWL_SET_USUAL]);
    }
    return true;
}

static void add_lengths(struct swl_step_lengths *sums, const struct swl_step_lengths *more,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (int elsewhere = 0; elsewhere < 2; elsewhere++) {
            sums[i].ns[elsewhere] += more[i].ns[elsewhere];
            sums[i].count[elsewhere] += more[i].count[elsewhere];
        }
    }
}

static int join_share(void *context, void *own, int status)
{
    struct walker *walker = context;
    struct share *share = own;
    if (status == 0 && share->cells.count &&
        !take_cells(walker, share->cells.items, share->cells.count))
        status = swl_fail_memory(walker->error);
    for (size_t i = 0; i < walker->contrast->followed_count; i++) {
        if (share->followed[i])
            add_lengths(walker->contrast->followed[i].steps, share->followed[i],
                        walker->usage->steps.all.count);
        free(share->followed[i]);
    }
    free(share->cells.items);
    free(share->latest.items);
    swl_map_free(&share->places);
    free(share);
    return status;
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
    struct swl_sharer sharer = { &walker, start_share, .join = join_share };
    int rc = swl_timeline_share(timeline, &sharer, error);
    for (size_t set = SWL_SET_USUAL + 1; rc == 0 && set < SWL_SETS; set++)
        contrast->growths[set] = growth_of(&walker, set);
    free(walker.names.items);
    return rc;
}
