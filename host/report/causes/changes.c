#include "report/causes/changes.h"

#include "report/causes/contrast.h"
#include "report/causes/places.h"
#include "report/causes/statistics.h"

#include "swl_region.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_STEPS 4
#define FEW_IN 5 /* more slow steps than one in so many are the run's own spread */
#define NOTABLY_LONGER 1.1
#define SAME_STEP 2 /* two changes so many steps apart are one */

/* Lengths are compared by their logarithms, since noise grows with them. */
struct examiner {
    const struct swl_timeline *timeline;
    struct swl_usage *usage;
    struct swl_causes *causes;
    size_t count;
    double *logs, *room;
    uint8_t *sets;
    struct swl_rise rise;
    struct swl_contrast contrast;
    struct swl_followed followed[SWL_MOST_FOLLOWED];
    size_t outliers, worst;
};

static double level_at(const struct examiner *examiner, size_t place)
{
    const struct swl_rise *rise = &examiner->rise;
    return rise->at && place >= rise->at ? rise->after : rise->before;
}

/* A step is slow everywhere by as much as the quickest rank's is. */
static void find_levels(struct examiner *examiner)
{
    const struct swl_run_step *steps = examiner->usage->steps.all.items;
    for (size_t i = 0; i < examiner->count; i++)
        examiner->logs[i] = log((double)SWL_MAX(steps[i].shortest_ns, 1));
    examiner->rise = swl_find_rise(examiner->logs, examiner->count, examiner->room);
    if (!examiner->rise.at ||
        examiner->rise.after - examiner->rise.before < log(1 + SWL_LEAST_PRICE))
        examiner->rise = (struct swl_rise){ .before = swl_median(examiner->logs, examiner->count,
                                                                 examiner->room) };
}

static size_t count_above(const struct examiner *examiner, double margin)
{
    size_t count = 0;
    for (size_t i = 0; i < examiner->count; i++)
        count += examiner->logs[i] - level_at(examiner, i) > margin;
    return count;
}

/* How far above its level a step must lie to be slow. */
static double outlier_margin(const struct examiner *examiner)
{
    if (examiner->count < LEAST_STEPS)
        return INFINITY;
    for (size_t i = 0; i < examiner->count; i++)
        examiner->room[i] = fabs(examiner->logs[i] - level_at(examiner, i));
    double noise = 1.4826 * swl_median(examiner->room, examiner->count, examiner->room);
    double margin =
        fmax(noise * swl_deviations_needed(examiner->count, (double)examiner->count - 1),
             log(NOTABLY_LONGER));
    while (count_above(examiner, margin) > SWL_MAX(examiner->count / FEW_IN, 1))
        margin *= 2;
    return margin;
}

static void form_sets(struct examiner *examiner)
{
    const struct swl_steps *steps = &examiner->usage->steps;
    double *extra_ns = examiner->contrast.extra_ns, margin = outlier_margin(examiner), most = 0;
    for (size_t i = 0; i < examiner->count; i++) {
        double level = level_at(examiner, i), above = examiner->logs[i] - level;
        unsigned set = above > margin                  ? SWL_SET_OUTLIERS
                       : level > examiner->rise.before ? SWL_SET_SLOWED
                                                       : SWL_SET_USUAL;
        examiner->sets[i] = (uint8_t)(1u << set);
        extra_ns[SWL_SET_SLOWED] += exp(level) - exp(examiner->rise.before);
        extra_ns[SWL_SET_OUTLIERS] += above > margin ? exp(examiner->logs[i]) - exp(level) : 0;
        examiner->outliers += above > margin;
        if (above > most)
            most = above, examiner->worst = i;
    }
    for (size_t i = 0; i < steps->slowest_count; i++) {
        int64_t ns = steps->all.items[steps->slowest[i].step].longest_ns;
        if ((double)ns < NOTABLY_LONGER * (double)steps->median_ns)
            break;
        examiner->sets[steps->slowest[i].step] &= (uint8_t) ~(1u << SWL_SET_USUAL);
        examiner->sets[steps->slowest[i].step] |= (uint8_t)(1u << (SWL_SET_SLOWEST + i));
        extra_ns[SWL_SET_SLOWEST + i] = (double)(ns - steps->median_ns);
    }
}

static bool choose_followed(struct examiner *examiner)
{
    struct swl_contrast *contrast = &examiner->contrast;
    contrast->followed = examiner->followed;
    for (size_t i = 0; i < examiner->causes->all.count; i++) {
        struct swl_cause *cause = &examiner->causes->all.items[i];
        if (cause->code > SWL_CAUSE_SLOW_LANE || cause->usual <= 0 ||
            contrast->followed_count == SWL_MOST_FOLLOWED)
            continue;
        struct swl_followed *followed = &contrast->followed[contrast->followed_count++];
        *followed =
            (struct swl_followed){ cause, calloc(examiner->count, sizeof *followed->steps) };
        if (!followed->steps)
            return false;
    }
    return true;
}

/* It is slow since a step if it was much like the others before. */
static void date_cause(const struct examiner *examiner, const struct swl_followed *followed)
{
    double *ratios = examiner->logs;
    size_t count = 0;
    for (size_t i = 0; i < examiner->count; i++) {
        const struct swl_step_lengths *step = &followed->steps[i];
        if (step->ns[0] > 0 && step->ns[1] > 0)
            ratios[count++] = log(step->ns[0] / step->count[0] / (step->ns[1] / step->count[1]));
    }
    struct swl_rise rise = swl_find_rise(ratios, count, examiner->room);
    if (!rise.at || rise.before > rise.after / 2)
        return;
    double own_ns = 0, own_count = 0;
    for (size_t i = 0, seen = 0; i < examiner->count; i++) {
        const struct swl_step_lengths *step = &followed->steps[i];
        if (step->ns[0] > 0 && step->ns[1] > 0 && seen++ >= rise.at) {
            followed->cause->since = followed->cause->since ?: &examiner->usage->steps.all.items[i];
            own_ns += step->ns[0];
            own_count += step->count[0];
        }
    }
    followed->cause->own = own_ns / own_count;
}

static bool has_like_lanes(const struct examiner *examiner, const struct swl_timeline_lane *lane)
{
    const uint32_t *kinds = examiner->usage->kinds.of_lane;
    const struct swl_timeline_device *device = lane->device;
    for (const struct swl_timeline_lane *other = device->lanes;
         other < device->lanes + device->lane_count; other++)
        if (other != lane && other->selected && examiner->usage->lanes[other->index].use_count &&
            kinds[other->index] == kinds[lane->index])
            return true;
    return false;
}

static struct swl_where place_of(const struct examiner *examiner, const struct swl_growth *growth)
{
    const struct swl_timeline_lane *lane = growth->lane;
    size_t ranks = 0;
    for (size_t i = 0; i < examiner->timeline->rank_count; i++)
        ranks += examiner->usage->steps.ranks.items[i].count > 0;
    if (growth->one_lane && lane->meta.role == SWL_WORKER && has_like_lanes(examiner, lane))
        return (struct swl_where){ lane->device->rank, lane->device, lane };
    return growth->one_rank && ranks > 1 ? swl_where_device(examiner->timeline, lane->device)
                                         : (struct swl_where){ 0 };
}

/* What causes that are already known account for: those in that place, or since that step. */
static double explained_ns(const struct examiner *examiner, const struct swl_cause *change)
{
    double ns = 0;
    for (size_t i = 0; i < examiner->causes->all.count; i++) {
        const struct swl_cause *known = &examiner->causes->all.items[i];
        bool then =
            known->since && change->since && labs(known->since - change->since) <= SAME_STEP;
        bool there = known->peer && change->where.rank && known->where.rank == change->where.rank;
        ns = then || there ? fmax(ns, 2 * (double)known->cost_ns) : ns;
    }
    return ns;
}

static struct swl_gap window_of(const struct swl_steps *steps, const struct swl_cause *cause)
{
    size_t place = (size_t)(cause->step - steps->all.items);
    for (size_t r = cause->where.rank ? cause->where.rank->index : 0; r < steps->ranks.count; r++) {
        const struct swl_rank_steps *rank = &steps->ranks.items[r];
        for (const struct swl_step_mark *mark = rank->marks; mark < rank->marks + rank->count;
             mark++)
            if (mark->step == place)
                return (struct swl_gap){ rank->track, mark->begin_ns,
                                         mark->begin_ns + (int64_t)mark->length_ns };
    }
    return (struct swl_gap){ 0 };
}

static bool claim_set(struct examiner *examiner, size_t set, struct swl_cause cause)
{
    double extra_ns = examiner->contrast.extra_ns[set];
    cause.label = examiner->contrast.growths[set].label;
    cause.where = place_of(examiner, &examiner->contrast.growths[set]);
    cause.window = window_of(&examiner->usage->steps, &cause);
    if (cause.code == SWL_CAUSE_SLOWDOWN && cause.where.rank)
        cause.code = cause.where.lane ? SWL_CAUSE_SLOW_LANE : SWL_CAUSE_SLOW_RANK;
    bool explained = explained_ns(examiner, &cause) >= extra_ns;
    return explained ||
           swl_claim(examiner->causes, &cause, (struct swl_price){ extra_ns, .room_ns = extra_ns });
}

static bool conclude(struct examiner *examiner)
{
    struct swl_steps *steps = &examiner->usage->steps;
    const struct swl_run_step *first = &steps->all.items[examiner->rise.at];
    const struct swl_run_step *worst = &steps->all.items[examiner->worst];
    for (size_t i = 0; i < steps->slowest_count; i++) {
        const struct swl_growth *growth = &examiner->contrast.growths[SWL_SET_SLOWEST + i];
        steps->slowest[i].label = growth->label;
        steps->slowest[i].lane = place_of(examiner, growth).rank ? growth->lane : NULL;
        steps->slowest[i].extra_ns = llround(growth->extra_ns);
    }
    for (size_t i = 0; i < examiner->contrast.followed_count; i++)
        date_cause(examiner, &examiner->followed[i]);
    struct swl_cause slowdown = { SWL_CAUSE_SLOWDOWN, .since = first, .step = first,
                                  .own = exp(examiner->rise.after),
                                  .usual = exp(examiner->rise.before) };
    struct swl_cause outliers = { SWL_CAUSE_SLOW_STEPS, .step = worst, .count = examiner->outliers,
                                  .own = (double)worst->shortest_ns,
                                  .usual = exp(level_at(examiner, examiner->worst)) };
    return (!examiner->rise.at || claim_set(examiner, SWL_SET_SLOWED, slowdown)) &&
           (!examiner->outliers || claim_set(examiner, SWL_SET_OUTLIERS, outliers));
}

static int examine(struct swl_timeline *timeline, const char *barrier, struct examiner *examiner,
                   struct swl_error *error)
{
    struct swl_contrast *contrast = &examiner->contrast;
    find_levels(examiner);
    form_sets(examiner);
    contrast->sets = examiner->sets;
    if (!choose_followed(examiner))
        return swl_fail_memory(error);
    if (!contrast->followed_count && !examiner->rise.at && !examiner->outliers &&
        contrast->extra_ns[SWL_SET_SLOWEST] <= 0)
        return 0;
    int rc = swl_contrast_steps(timeline, examiner->usage, barrier, contrast, error);
    return rc < 0 || conclude(examiner) ? rc : swl_fail_memory(error);
}

int swl_claim_changes(struct swl_timeline *timeline, struct swl_usage *usage, const char *barrier,
                      struct swl_causes *causes, struct swl_error *error)
{
    size_t count = usage->steps.all.count;
    if (!count)
        return 0;
    struct examiner examiner = { timeline,
                                 usage,
                                 causes,
                                 count,
                                 .logs = malloc(count * sizeof(double)),
                                 .room = malloc(count * sizeof(double)),
                                 .sets = malloc(count) };
    int rc = examiner.logs && examiner.room && examiner.sets
                 ? examine(timeline, barrier, &examiner, error)
                 : swl_fail_memory(error);
    for (size_t i = 0; i < examiner.contrast.followed_count; i++)
        free(examiner.followed[i].steps);
    free(examiner.logs);
    free(examiner.room);
    free(examiner.sets);
    return rc;
}
