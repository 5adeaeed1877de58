#include "report/causes/starvation.h"

#include "base/order.h"
#include "swl_region.h"
#include "timeline/selection/step.h"

#include <math.h>

/* What a device's workers did, as far as it limits what they could gain. */
struct load {
    double most_ns;                    /* of any one */
    double even_ns;                    /* had the busiest kind shared its work out evenly */
    const struct swl_trace_back *back; /* of the last to end, among those with much work */
};

static bool is_worker(const struct swl_timeline_lane *lane)
{
    return lane->selected && lane->meta.role == SWL_WORKER;
}

static double even_share(const struct swl_usage *usage, const struct swl_idle *idle,
                         const struct swl_timeline_device *device, uint32_t kind)
{
    double sum_ns = 0, count = 0;
    for (const struct swl_timeline_lane *lane = device->lanes;
         lane < device->lanes + device->lane_count; lane++) {
        if (is_worker(lane) && usage->kinds.of_lane[lane->index] == kind) {
            sum_ns += (double)idle->lanes[lane->index].occupied_ns;
            count++;
        }
    }
    return sum_ns / count;
}

/* A side stream that seldom has work says nothing about what holds its device back. */
static struct load load_of(const struct swl_usage *usage, const struct swl_idle *idle,
                           const struct swl_timeline_device *device)
{
    const struct swl_timeline_lane *end = device->lanes + device->lane_count, *busiest = NULL;
    struct load load = { 0 };
    int64_t last_ns = INT64_MIN;
    for (const struct swl_timeline_lane *lane = device->lanes; lane < end; lane++)
        if (is_worker(lane) && (double)idle->lanes[lane->index].occupied_ns > load.most_ns)
            load.most_ns = (double)idle->lanes[lane->index].occupied_ns, busiest = lane;
    if (!busiest)
        return load;
    load.even_ns = even_share(usage, idle, device, usage->kinds.of_lane[busiest->index]);
    for (const struct swl_timeline_lane *lane = device->lanes; lane < end; lane++) {
        const struct swl_lane_idle *own = &idle->lanes[lane->index];
        if (is_worker(lane) &&
            2 * (double)SWL_MAX(own->back.work_ns, own->occupied_ns) >= load.most_ns &&
            own->end_ns > last_ns)
            last_ns = own->end_ns, load.back = &own->back;
    }
    return load;
}

static bool may_own(const struct swl_usage *usage, const struct swl_timeline_lane *lane,
                    const struct swl_use *use, enum swl_owner owner)
{
    if (owner == SWL_OWNER_TRANSFER)
        return use->activity == SWL_ACTIVITY_TRANSFER;
    return owner == SWL_OWNER_HOST
               ? usage->lanes[lane->index].launches && !swl_activity_waits(use->activity) &&
                     !swl_names_step(use->label, NULL)
               : lane->meta.role == SWL_SCHEDULER && !use->keyed;
}

/* What the owner did most, if that was long enough to explain the idle time. */
static const struct swl_label *chief_label(const struct swl_usage *usage,
                                           const struct swl_timeline_rank *rank,
                                           enum swl_owner owner, int64_t idle_ns)
{
    const struct swl_use *chief = NULL;
    for (size_t d = 0; d < rank->device_count; d++) {
        for (size_t i = 0; i < rank->devices[d].lane_count; i++) {
            const struct swl_timeline_lane *lane = &rank->devices[d].lanes[i];
            const struct swl_lane_usage *own = &usage->lanes[lane->index];
            for (size_t u = own->first_use; u < own->first_use + own->use_count; u++) {
                const struct swl_use *use = &usage->uses.items[u];
                if (may_own(usage, lane, use, owner) && (!chief || use->self_ns > chief->self_ns))
                    chief = use;
            }
        }
    }
    return chief && chief->self_ns >= idle_ns / 3 ? chief->label : NULL;
}

/* Some imbalance is left by any order of whole tasks, so a chain must cost more than one of them.
 */
static struct swl_price price_chain(const struct load *load, struct swl_cause *cause)
{
    const struct swl_trace_back *back = load->back;
    double excess_ns = (double)back->work_ns - load->even_ns;
    cause->label = back->label;
    cause->count = back->tasks;
    cause->own = (double)back->work_ns;
    cause->usual = load->even_ns;
    return (struct swl_price){ fmin(excess_ns, (double)back->linked_ns),
                               .noise_ns = (double)back->work_ns / (double)back->tasks,
                               .room_ns = excess_ns };
}

struct swl_price swl_price_starvation(const struct swl_usage *usage, const struct swl_idle *idle,
                                      const struct swl_device_use *time, enum swl_cause_code code,
                                      struct swl_cause *cause)
{
    enum swl_owner owner = code == SWL_CAUSE_HOST_BOUND        ? SWL_OWNER_HOST
                           : code == SWL_CAUSE_TRANSFER_BOUND  ? SWL_OWNER_TRANSFER
                           : code == SWL_CAUSE_SCHEDULER_BOUND ? SWL_OWNER_SCHEDULER
                                                               : SWL_OWNER_INPUT;
    struct load load = load_of(usage, idle, time->device);
    *cause = (struct swl_cause){ code,
                                 { time->device->rank, time->device, NULL },
                                 .window = time->longest[owner] };
    if (!load.back)
        return (struct swl_price){ 0 };
    if (owner == SWL_OWNER_INPUT)
        return price_chain(&load, cause);
    int64_t idle_ns = load.back->idle.ns[owner];
    cause->label = chief_label(usage, time->device->rank, owner, idle_ns);
    return (struct swl_price){ (double)idle_ns, .room_ns = (double)time->served_ns - load.most_ns };
}

static int cheapest_first(const void *a, const void *b)
{
    const struct swl_cause *one = a, *other = b;
    return SWL_ORDER(one->cost_ns, other->cost_ns)
               ?: SWL_ORDER(one->where.device, other->where.device);
}

void swl_pool_starvation(struct swl_causes *causes, size_t first, size_t devices)
{
    size_t count = causes->all.count - first;
    if (count < 2 || 2 * count <= devices)
        return;
    struct swl_cause *all = causes->all.items + first;
    qsort(all, count, sizeof *all, cheapest_first);
    struct swl_cause typical = all[count / 2];
    size_t alike = 0;
    for (size_t i = 0; i < count; i++)
        alike += all[i].label == typical.label;
    typical.label = 2 * alike > count ? typical.label : NULL;
    typical.where = (struct swl_where){ 0 };
    all[0] = typical;
    causes->all.count = first + 1;
}
