#include "timeline/links/launches.h"

#include "base/order.h"
#include "base/quantity.h"
#include "timeline/doubts/findings.h"
#include "timeline/links/launch.h"

struct search {
    struct swl_launches *launches;
    struct swl_error *error;
    bool overflowed;
};

static int take_launches(void *context, const struct swl_batch *batch)
{
    struct search *search = context;
    for (size_t row = 0; row < batch->count; row++) {
        if (!swl_batch_argument_count(batch, row))
            continue;
        struct swl_span span = swl_batch_span(batch, row);
        struct swl_launched launched;
        if (!swl_find_launched(&span, &launched))
            continue;
        struct swl_task_launch launch = { launched.task,
                                          launched.device->meta.device,
                                          .begin_ns = span.begin.ns - SWL_MAX(span.error_ns, 0),
                                          .drawn_ns = span.begin.ns,
                                          .label = launched.label,
                                          .source = swl_span_key_of(batch, row) };
        if (search->launches->all.count == SWL_MOST_LAUNCHES)
            search->overflowed = true;
        else if (!swl_array_append(&search->launches->all, launch))
            return swl_fail_memory(search->error);
    }
    return 0;
}

static int by_task_then_time(const void *a, const void *b)
{
    const struct swl_task_launch *one = a, *other = b;
    return SWL_ORDER(one->device, other->device)
               ?: SWL_ORDER(one->task, other->task) ?: SWL_ORDER(one->begin_ns, other->begin_ns);
}

/* An id may be used again, so a span belongs to the latest launch that can have come before it. */
static struct swl_task_launch *launch_of(const struct swl_launches *launches,
                                         const struct swl_task_launch *key)
{
    size_t first = SWL_COUNT_WHILE(i, launches->all.count,
                                   by_task_then_time(&launches->all.items[i], key) <= 0);
    struct swl_task_launch *launch = first ? &launches->all.items[first - 1] : NULL;
    return launch && launch->device == key->device && launch->task == key->task ? launch : NULL;
}

/* Of two spans that begin together the outer one comes later, and is the task. */
static int take_tasks(void *context, const struct swl_batch *batch)
{
    struct search *search = context;
    const struct swl_timeline_lane *lane = batch->track->lane;
    if (!swl_runs_tasks(lane))
        return 0;
    for (size_t row = 0; row < batch->count; row++) {
        int64_t begin_ns = batch->begin_ns[row];
        struct swl_task_launch key = { batch->task[row], lane->device->meta.device,
                                       .begin_ns =
                                           begin_ns + SWL_MAX(swl_batch_error_ns(batch, row), 0) };
        struct swl_task_launch *launch = batch->traits[row].has_task && batch->traits[row].has_begin
                                             ? launch_of(search->launches, &key)
                                             : NULL;
        if (!launch || !batch->track->placed ||
            (launch->joined && launch->task_begin_ns < begin_ns))
            continue;
        launch->joined = true;
        launch->task_begin_ns = begin_ns;
        launch->target = swl_span_key_of(batch, row);
    }
    return 0;
}

/* Viewers draw arrows forward in time, whichever way they were meant. */
static void doubt_order(const struct swl_launches *launches, const struct swl_pass *pass)
{
    uint64_t early = 0;
    for (size_t i = 0; i < launches->all.count; i++) {
        const struct swl_task_launch *launch = &launches->all.items[i];
        early += launch->joined && launch->task_begin_ns < launch->drawn_ns;
    }
    if (early)
        swl_find(
            pass->model, SWL_FINDING_NOTE,
            "%s: the clock's bound lets %s task%s be drawn before the launch, so a viewer may "
            "reverse or drop that arrow; to tighten the bound, call swl_lane_poll() when idle, "
            "or give the host the counter with counter=",
            pass->model->ranks[pass->rank_index].path, swl_show_count(early).text,
            swl_plural(early));
}

int swl_launches_join(struct swl_launches *launches, const struct swl_pass *pass)
{
    const struct swl_timeline_rank *rank = &pass->model->ranks[pass->rank_index];
    struct search search = { launches, pass->error, false };
    struct swl_visitor visitor = { &search, .batch = take_launches };
    struct swl_pass scout = { pass->model, pass->rank_index, &visitor, pass->error,
                              .hosts_only = true };
    int rc = rank->device_count > 1 ? swl_pass_run(&scout) : 0;
    if (rc < 0 || !launches->all.count)
        return rc;
    if (search.overflowed)
        swl_find(
            pass->model, SWL_FINDING_NOTE,
            "%s: only the first %u launches get an arrow; choose a window with --from and --to",
            rank->path, SWL_MOST_LAUNCHES);
    swl_array_sort(&launches->all, by_task_then_time);
    visitor.batch = take_tasks;
    scout.hosts_only = false;
    if ((rc = swl_pass_run(&scout)) >= 0)
        doubt_order(launches, pass);
    return rc;
}
