/* A flow names moments, and a link names tasks: finds the span at each moment, and joins them. */
#include "input/chrome/trace.h"

struct around {
    uint64_t serial, task;
    int64_t end_ns;
};

struct lane {
    SWL_ARRAY(struct around) spans;             /* the one that began last is on top */
    SWL_ARRAY(struct swl_chrome_touch) waiting; /* for the next span */
};

struct binding {
    struct swl_chrome *trace;
    struct lane *lanes;
};

static bool touch(struct swl_chrome *trace, struct swl_chrome_touch touch, const struct lane *lane)
{
    struct swl_chrome_touch *added = swl_array_push(&trace->touches);
    touch.serial = lane->spans.items[lane->spans.count - 1].serial;
    touch.task = lane->spans.items[lane->spans.count - 1].task;
    if (added)
        *added = touch;
    return added;
}

static bool take_span(struct swl_chrome *trace, struct lane *lane, const struct swl_chrome_row *row)
{
    struct around *span = swl_array_push(&lane->spans);
    if (!span)
        return false;
    *span = (struct around){ row->serial, swl_chrome_task(row), row->end_ns };
    while (lane->waiting.count)
        if (!touch(trace, lane->waiting.items[--lane->waiting.count], lane))
            return false;
    return true;
}

static bool take_flow(struct swl_chrome *trace, struct lane *lane, const struct swl_chrome_row *row)
{
    struct swl_chrome_touch own = { row->value, .ns = row->begin_ns, row->lane, row->name.number,
                                    row->kind };
    if (row->kind == SWL_CHROME_FLOW_END_AHEAD) {
        struct swl_chrome_touch *waiting = swl_array_push(&lane->waiting);
        if (waiting)
            *waiting = own;
        return waiting;
    }
    trace->faults[SWL_CHROME_LONE_FLOW] += !lane->spans.count;
    return !lane->spans.count || touch(trace, own, lane);
}

static int take_row(void *context, void *record)
{
    const struct binding *binding = context;
    const struct swl_chrome_row *row = record;
    struct lane *lane = &binding->lanes[row->lane];
    bool fine = true;
    while (lane->spans.count && lane->spans.items[lane->spans.count - 1].end_ns < row->begin_ns)
        lane->spans.count--;
    if (row->kind == SWL_CHROME_SPAN && !row->async)
        fine = take_span(binding->trace, lane, row);
    else if (row->kind >= SWL_CHROME_FLOW_START)
        fine = take_flow(binding->trace, lane, row);
    return fine ? 0 : swl_fail_memory(binding->trace->error);
}

static int bind(struct swl_chrome *trace)
{
    struct binding binding = { trace, calloc(trace->lanes.all.count, sizeof *binding.lanes) };
    if (!binding.lanes)
        return swl_fail_memory(trace->error);
    int rc = swl_sorter_walk(&trace->rows, take_row, &binding, trace->error);
    for (size_t i = 0; i < trace->lanes.all.count; i++) {
        trace->faults[SWL_CHROME_LONE_FLOW] += binding.lanes[i].waiting.count;
        free(binding.lanes[i].spans.items);
        free(binding.lanes[i].waiting.items);
    }
    free(binding.lanes);
    return rc;
}

static int by_flow(const void *left, const void *right)
{
    const struct swl_chrome_touch *one = left, *other = right;
    return SWL_ORDER(one->flow, other->flow) ?: SWL_ORDER(one->ns, other->ns) ?: SWL_ORDER(one->kind, other->kind);
}

static int by_source(const void *left, const void *right)
{
    const struct swl_chrome_link *one = left, *other = right;
    return SWL_ORDER(one->source_serial, other->source_serial)
               ?: SWL_ORDER(one->target_task, other->target_task);
}

static bool leads_to(const struct swl_chrome *trace, const struct swl_chrome_touch *from,
                     const struct swl_chrome_touch *to)
{
    const struct swl_chrome_lane *lanes = trace->lanes.all.items;
    return from->flow == to->flow && from->kind < SWL_CHROME_FLOW_END &&
           to->kind != SWL_CHROME_FLOW_START && lanes[from->lane].device == lanes[to->lane].device;
}

static bool add_link(struct swl_chrome *trace, const struct swl_chrome_touch *from,
                     const struct swl_chrome_touch *to)
{
    if (from->serial == to->serial)
        return true;
    struct swl_chrome_link *link = swl_array_push(&trace->links);
    if (link)
        *link = (struct swl_chrome_link){ from->serial, to->task, to->lane, from->name };
    return link && swl_map_put(&trace->first_links, to->serial, 0, SWL_MAP_NONE - 1);
}

static bool join(struct swl_chrome *trace)
{
    const struct swl_chrome_touch *touches = trace->touches.items;
    bool reached = false;
    swl_array_sort(&trace->touches, by_flow);
    for (size_t i = 0; i < trace->touches.count; i++) {
        bool leads = i + 1 < trace->touches.count && leads_to(trace, &touches[i], &touches[i + 1]);
        if (leads && !add_link(trace, &touches[i], &touches[i + 1]))
            return false;
        trace->faults[SWL_CHROME_LONE_FLOW] += !leads && !reached;
        reached = leads;
    }
    swl_array_sort(&trace->links, by_source);
    for (size_t i = trace->links.count; i--;)
        if (!swl_map_put(&trace->first_links, trace->links.items[i].source_serial, 0, (uint32_t)i))
            return false;
    return true;
}

int swl_chrome_link_flows(struct swl_chrome *trace)
{
    int rc = trace->flow_rows ? bind(trace) : 0;
    return rc < 0 || join(trace) ? rc : swl_fail_memory(trace->error);
}
