#include "report/causes/diagnosis.h"

#include "base/order.h"
#include "report/causes/changes.h"
#include "report/causes/places.h"
#include "report/causes/sentence.h"

static void move_time(struct swl_lane_time *time, int64_t busy_ns, int64_t idle_ns)
{
    time->busy_ns += busy_ns;
    time->idle_ns += idle_ns;
}

static int64_t selected_wait_ns(const struct swl_usage *usage, const struct swl_lane_usage *lane)
{
    int64_t ns = 0;
    for (size_t i = lane->first_use; i < lane->first_use + lane->use_count; i++) {
        const struct swl_use *use = &usage->uses.items[i];
        if (swl_activity_waits(use->activity) && !use->keyed && !use->label->left_out)
            swl_add(&ns, use->self_ns);
    }
    return ns;
}

/* Waits are idle time, and spans that are left out are neither that nor busy time. */
static void settle_time(struct swl_summary *summary, const struct swl_summary *whole,
                        struct swl_usage *usage)
{
    struct swl_lane_summary *lane = summary->lanes.items;
    for (size_t i = 0; i < summary->devices.count; i++) {
        for (size_t left = summary->devices.items[i].lane_count; left; left--, lane++) {
            const struct swl_lane_time *all = &whole->lanes.items[lane - summary->lanes.items].time;
            struct swl_lane_usage *own = &usage->lanes[lane->lane->index];
            own->wait_ns = SWL_MIN(own->wait_ns, all->busy_ns);
            int64_t busy_ns = -SWL_MIN(selected_wait_ns(usage, own), lane->time.busy_ns);
            int64_t idle_ns = SWL_MIN(all->idle_ns + own->wait_ns - lane->time.idle_ns, -busy_ns);
            move_time(&lane->time, busy_ns, idle_ns);
            move_time(&summary->devices.items[i].time, busy_ns, idle_ns);
            move_time(&summary->combined.time, busy_ns, idle_ns);
        }
    }
}

static int by_role_then_time(const void *a, const void *b)
{
    const struct swl_kind_time *one = a, *other = b;
    return SWL_ORDER(!one->lane_count, !other->lane_count)
               ?: SWL_ORDER(one->kind->role, other->kind->role)
               ?: SWL_ORDER(other->time.busy_ns, one->time.busy_ns)
               ?: SWL_ORDER(one->kind, other->kind);
}

static bool sum_kinds(struct swl_diagnosis *diagnosis)
{
    const struct swl_usage *usage = &diagnosis->usage;
    if (!swl_array_reserve(&diagnosis->kinds, usage->kinds.all.count + 1))
        return false;
    struct swl_kind_time *kinds = diagnosis->kinds.items;
    for (size_t i = 0; i < usage->kinds.all.count; i++)
        kinds[i].kind = &usage->kinds.all.items[i];
    for (size_t i = 0; i < diagnosis->summary->lanes.count; i++) {
        const struct swl_lane_summary *lane = &diagnosis->summary->lanes.items[i];
        struct swl_kind_time *sum = &kinds[usage->kinds.of_lane[lane->lane->index]];
        if (lane->lane->meta.role == SWL_ANNOTATION)
            continue;
        diagnosis->kinds.count += !sum->lane_count++;
        sum->lost += lane->lost;
        swl_add(&sum->time.elapsed_ns, lane->time.elapsed_ns);
        swl_add(&sum->time.busy_ns, lane->time.busy_ns);
        swl_add(&sum->time.idle_ns, lane->time.idle_ns);
        swl_add(&sum->wait_ns, usage->lanes[lane->lane->index].wait_ns);
        if (diagnosis->idle.lanes)
            swl_add_idle(&sum->idle, &diagnosis->idle.lanes[lane->lane->index].idle);
    }
    qsort(kinds, usage->kinds.all.count, sizeof *kinds, by_role_then_time);
    return true;
}

static int dearest_first(const void *a, const void *b)
{
    const struct swl_cause *one = a, *other = b;
    return SWL_ORDER(other->cost_ns, one->cost_ns)
               ?: SWL_ORDER(one->code, other->code)
               ?: SWL_ORDER((uintptr_t)one->where.rank, (uintptr_t)other->where.rank)
               ?: SWL_ORDER((uintptr_t)one->where.lane, (uintptr_t)other->where.lane);
}

static int find_causes(struct swl_timeline *timeline, struct swl_summary *whole,
                       struct swl_diagnosis *diagnosis, struct swl_error *error)
{
    const char *barrier = diagnosis->options.barrier;
    struct swl_usage *usage = &diagnosis->usage;
    struct swl_causes *causes = &diagnosis->causes;
    int rc;
    if ((rc = swl_usage_gather(timeline, barrier, whole, usage, error)) < 0 ||
        (rc = swl_find_idle(timeline, whole, usage, barrier, &diagnosis->idle, error)) < 0)
        return rc;
    if (!swl_claim_places(whole, usage, &diagnosis->idle, &diagnosis->peers, causes))
        return swl_fail_memory(error);
    swl_array_sort(&causes->all, dearest_first);
    if ((rc = swl_claim_changes(timeline, usage, barrier, causes, error)) < 0)
        return rc;
    swl_array_sort(&causes->all, dearest_first);
    causes->all.count = SWL_MIN(causes->all.count, SWL_MOST_CAUSES);
    swl_find_lags(whole, &diagnosis->peers, causes, diagnosis->lags);
    swl_phrase_all(whole, usage, causes, diagnosis->lags, diagnosis->finding);
    return 0;
}

int swl_diagnose(struct swl_timeline *timeline, struct swl_summary *summary,
                 struct swl_diagnosis *diagnosis, struct swl_error *error)
{
    bool selects = timeline->selection.name_glob || timeline->selection.category_glob;
    struct swl_summary *whole = selects ? &diagnosis->whole : summary;
    diagnosis->summary = summary;
    swl_timeline_select_names(timeline, false);
    int rc = find_causes(timeline, whole, diagnosis, error);
    swl_timeline_select_names(timeline, true);
    if (rc < 0 || (selects && (rc = swl_summarize(timeline, summary, error)) < 0) ||
        (rc = swl_preemption_measure(timeline, &diagnosis->preemption, error)) < 0)
        return rc;
    settle_time(summary, whole, &diagnosis->usage);
    return sum_kinds(diagnosis) ? 0 : swl_fail_memory(error);
}

void swl_diagnosis_free(struct swl_diagnosis *diagnosis)
{
    swl_summary_free(&diagnosis->whole);
    swl_usage_free(&diagnosis->usage);
    swl_idle_free(&diagnosis->idle);
    swl_preemption_free(&diagnosis->preemption);
    swl_peers_free(&diagnosis->peers);
    free(diagnosis->causes.all.items);
    free(diagnosis->kinds.items);
}
