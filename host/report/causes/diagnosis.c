#include "report/causes/diagnosis.h"

#include "base/order.h"
#include "report/causes/changes.h"
#include "report/causes/places.h"
#include "report/causes/sentence.h"

static void count_as_idle(struct swl_lane_time *time, int64_t wait_ns)
{
    time->busy_ns -= wait_ns;
    swl_add(&time->idle_ns, wait_ns);
}

static void set_waits_apart(struct swl_summary *summary, struct swl_usage *usage)
{
    struct swl_lane_summary *lane = summary->lanes.items;
    for (size_t i = 0; i < summary->devices.count; i++) {
        for (size_t left = summary->devices.items[i].lane_count; left; left--, lane++) {
            int64_t *wait_ns = &usage->lanes[lane->lane->index].wait_ns;
            *wait_ns = SWL_MIN(*wait_ns, lane->time.busy_ns);
            count_as_idle(&lane->time, *wait_ns);
            count_as_idle(&summary->devices.items[i].time, *wait_ns);
            count_as_idle(&summary->combined.time, *wait_ns);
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

int swl_diagnose(struct swl_timeline *timeline, struct swl_summary *summary,
                 struct swl_diagnosis *diagnosis, struct swl_error *error)
{
    const struct swl_diagnosis_options *options = &diagnosis->options;
    struct swl_usage *usage = &diagnosis->usage;
    struct swl_causes *causes = &diagnosis->causes;
    int rc;
    diagnosis->summary = summary;
    if ((rc = swl_usage_gather(timeline, options->barrier, options->step, usage, error)) < 0 ||
        (rc = swl_find_idle(timeline, summary, usage, options->barrier, &diagnosis->idle, error)) <
            0)
        return rc;
    set_waits_apart(summary, usage);
    if (!sum_kinds(diagnosis) ||
        !swl_claim_places(summary, usage, &diagnosis->idle, &diagnosis->peers, causes))
        return swl_fail_memory(error);
    swl_array_sort(&causes->all, dearest_first);
    if ((rc = swl_claim_changes(timeline, usage, options->barrier, causes, error)) < 0)
        return rc;
    swl_array_sort(&causes->all, dearest_first);
    causes->all.count = SWL_MIN(causes->all.count, SWL_MOST_CAUSES);
    swl_find_lags(summary, &diagnosis->peers, causes, diagnosis->lags);
    swl_phrase_all(summary, causes, diagnosis->lags, diagnosis->finding);
    return 0;
}

void swl_diagnosis_free(struct swl_diagnosis *diagnosis)
{
    swl_usage_free(&diagnosis->usage);
    swl_idle_free(&diagnosis->idle);
    swl_peers_free(&diagnosis->peers);
    free(diagnosis->causes.all.items);
    free(diagnosis->kinds.items);
}
