/* Turns each event into rows. */
#include "base/text_map.h"
#include "input/chrome/pytorch.h"
#include "input/chrome/trace.h"

#define PAGE_TASKS 32
#define MOST_NS INT64_C(4000000000000000000) /* two such times add up without overflow */

/* Correlations run close together, so a page takes less than a key for each. */
struct swl_chrome_page {
    uint16_t lanes[PAGE_TASKS]; /* from 1 */
};

static int note_task(struct swl_chrome *trace, uint64_t task, uint32_t lane)
{
    uint32_t page = swl_map_get(&trace->task_pages, task / PAGE_TASKS, 0);
    if (page == SWL_MAP_NONE) {
        page = (uint32_t)trace->pages.count;
        if (!swl_array_reserve(&trace->pages, page + 1) ||
            !swl_map_put(&trace->task_pages, task / PAGE_TASKS, 0, page))
            return swl_fail_memory(trace->error);
        trace->pages.count++;
    }
    trace->pages.items[page].lanes[task % PAGE_TASKS] = (uint16_t)(lane + 1);
    return 0;
}

const struct swl_chrome_lane *swl_chrome_lane_of_task(const struct swl_chrome *trace, uint64_t task)
{
    uint32_t page = swl_map_get(&trace->task_pages, task / PAGE_TASKS, 0);
    uint16_t lane = page == SWL_MAP_NONE ? 0 : trace->pages.items[page].lanes[task % PAGE_TASKS];
    return lane ? &trace->lanes.all.items[lane - 1] : NULL;
}

int swl_chrome_add_row(struct swl_chrome *trace, const struct swl_chrome_row *row)
{
    bool half = row->kind == SWL_CHROME_BEGIN || row->kind == SWL_CHROME_END;
    int64_t tie = half                                     ? 0
                  : row->kind == SWL_CHROME_FLOW_END_AHEAD ? INT64_MIN
                  : row->kind >= SWL_CHROME_FLOW_START     ? INT64_MAX
                                                           : -row->end_ns;
    return swl_sorter_add(half ? &trace->halves : &trace->rows, row->begin_ns, tie, row,
                          swl_chrome_row_bytes(row), trace->error);
}

static int count_fault(struct swl_chrome *trace, enum swl_chrome_fault fault)
{
    trace->faults[fault]++;
    return 0;
}

static int find_lane(struct swl_chrome *trace, const struct swl_chrome_event *event,
                     enum swl_chrome_place place, struct swl_chrome_row *row)
{
    int lane = swl_chrome_find_lane(&trace->lanes, event, place, trace->error);
    row->lane = (uint32_t)lane;
    return SWL_MIN(lane, 0);
}

static int add_argument(struct swl_chrome *trace, struct swl_chrome_row *row, const char *key,
                        int64_t value)
{
    int name = swl_chrome_find_common(&trace->names, key, trace->error);
    if (name == SWL_CHROME_COMMON_NAMES)
        return count_fault(trace, SWL_CHROME_SURPLUS_ARGUMENT);
    row->arguments[row->argument_count++] = (struct swl_chrome_argument){ value, (uint16_t)name };
    return SWL_MIN(name, 0);
}

static int add_arguments(struct swl_chrome *trace, const struct swl_chrome_event *event,
                         const struct swl_pytorch_meaning *meaning, struct swl_chrome_row *row)
{
    int rc = meaning->mark ? add_argument(trace, row, meaning->mark, 1) : 0;
    for (size_t i = 0; rc == 0 && i < event->argument_count; i++) {
        const struct swl_chrome_number *number = &event->arguments[i];
        if (!number->rounded && !(meaning->known && swl_pytorch_is_bookkeeping(number->key)))
            rc = add_argument(trace, row, number->key, number->value);
    }
    return rc;
}

static uint64_t key_of(const char *text, uint64_t within)
{
    return XXH3_64bits_withSeed(text, strlen(text), within);
}

static int name_flow(struct swl_chrome *trace, const char *text, uint16_t *name)
{
    int number = swl_chrome_find_common(&trace->names, text, trace->error);
    *name = (uint16_t)(number == SWL_CHROME_COMMON_NAMES ? SWL_MAX_NAMES : (unsigned)number);
    return SWL_MIN(number, 0);
}

/* The newer kind of flow, which a span carries itself. */
static int add_own_flow(struct swl_chrome *trace, const struct swl_chrome_event *event,
                        const struct swl_chrome_row *row)
{
    struct swl_chrome_touch *touch = swl_array_push(&trace->touches);
    if (!touch)
        return swl_fail_memory(trace->error);
    *touch = (struct swl_chrome_touch){
        event->flow_id.value,
        row->serial,
        swl_chrome_task(row),
        row->begin_ns,
        row->lane,
        .kind = !event->flow_in   ? SWL_CHROME_FLOW_START
                : event->flow_out ? SWL_CHROME_FLOW_STEP
                                  : SWL_CHROME_FLOW_END,
    };
    return name_flow(trace, "flow", &touch->name);
}

static void choose_task(const struct swl_chrome_event *event,
                        const struct swl_pytorch_meaning *meaning, struct swl_chrome_row *row)
{
    struct swl_chrome_id id = event->task;
    if (meaning->place == SWL_CHROME_STREAM && meaning->has_correlation)
        id = (struct swl_chrome_id){ meaning->correlation, .is_number = true };
    else if (meaning->step.is_number)
        id = meaning->step;
    else if (row->async && !id.is_number)
        id = event->id;
    row->has_task = id.is_number;
    row->task = id.is_number ? id.value : 0;
    row->may_launch = meaning->place == SWL_CHROME_THREAD && meaning->has_correlation;
    row->value = meaning->correlation;
}

/* A span, one of its halves, or an instant. */
static int add_slice(struct swl_chrome *trace, const struct swl_chrome_event *event,
                     enum swl_chrome_kind kind, struct swl_chrome_row *row)
{
    struct swl_pytorch_meaning meaning = swl_pytorch_explain(event);
    int rc;
    if (row->async && !event->id.given)
        return count_fault(trace, SWL_CHROME_MALFORMED);
    trace->is_pytorch |= meaning.known;
    row->kind = (uint8_t)kind;
    choose_task(event, &meaning, row);
    if ((rc = find_lane(trace, event, meaning.place, row)) < 0 ||
        (rc = swl_chrome_find_name(&trace->names, event->category, event->name, &row->name,
                                   trace->error)) < 0 ||
        (rc = add_arguments(trace, event, &meaning, row)) < 0)
        return rc;
    if (row->async)
        row->pair =
            key_of(event->global ? "" : event->process, key_of(event->category, event->id.value));
    else if (kind != SWL_CHROME_SPAN)
        row->pair = key_of(event->thread, key_of(event->process, 0));
    if (meaning.place == SWL_CHROME_STREAM && row->has_task)
        rc = note_task(trace, row->task, row->lane);
    if (rc == 0 && event->flow_id.given && (event->flow_in || event->flow_out) &&
        kind != SWL_CHROME_END)
        rc = add_own_flow(trace, event, row);
    return rc < 0 ? rc : swl_chrome_add_row(trace, row);
}

/* A length of -1, or none, says that the span had not ended. */
static int add_complete(struct swl_chrome *trace, const struct swl_chrome_event *event,
                        struct swl_chrome_row *row)
{
    bool open = !event->has_length || event->length_ns == -1000;
    if (!open && (event->length_ns < 0 || event->length_ns > MOST_NS))
        return count_fault(trace, SWL_CHROME_MALFORMED);
    row->end_ns = open ? SWL_CHROME_OPEN : row->begin_ns + event->length_ns;
    return add_slice(trace, event, SWL_CHROME_SPAN, row);
}

/* A counter belongs to its process, so it stays on the lane where it was first seen. */
static int add_sample(struct swl_chrome *trace, const struct swl_chrome_event *event,
                      const struct swl_chrome_number *number, struct swl_chrome_row *row)
{
    char text[SWL_CHROME_NAME_BYTES + SWL_CHROME_WORD_BYTES + 2], *end = stpcpy(text, event->name);
    if (strcmp(number->key, "value") != 0 && strcmp(number->key, event->name) != 0)
        stpcpy(stpcpy(end, " "), number->key);
    uint64_t process = key_of(event->process, 0);
    if ((row->lane = swl_map_get_text(&trace->counter_lanes, text, process)) == SWL_MAP_NONE) {
        if (find_lane(trace, event, SWL_CHROME_THREAD, row) < 0)
            return trace->error->code;
        if (!swl_map_put_text(&trace->counter_lanes, text, process, row->lane))
            return swl_fail_memory(trace->error);
    }
    row->kind = SWL_CHROME_COUNTER;
    row->value = (uint64_t)number->value;
    trace->faults[SWL_CHROME_ROUNDED_COUNTER] += number->rounded;
    int rc = swl_chrome_find_name(&trace->names, event->category, text, &row->name, trace->error);
    return rc < 0 ? rc : swl_chrome_add_row(trace, row);
}

static int add_counter(struct swl_chrome *trace, const struct swl_chrome_event *event,
                       struct swl_chrome_row *row)
{
    int rc = event->argument_count ? 0 : count_fault(trace, SWL_CHROME_MALFORMED);
    for (size_t i = 0; rc == 0 && i < event->argument_count; i++)
        rc = add_sample(trace, event, &event->arguments[i], row);
    return rc;
}

static int add_flow(struct swl_chrome *trace, const struct swl_chrome_event *event,
                    enum swl_chrome_kind kind, struct swl_chrome_row *row)
{
    if (swl_pytorch_explain(event).redundant)
        return 0;
    if (!event->id.given)
        return count_fault(trace, SWL_CHROME_MALFORMED);
    row->kind = (uint8_t)kind;
    row->value = key_of(event->local ? event->process : "",
                        key_of(event->name, key_of(event->category, event->id.value)));
    trace->flow_rows++;
    if (find_lane(trace, event, SWL_CHROME_THREAD, row) < 0 ||
        name_flow(trace, event->name, &row->name.number) < 0)
        return trace->error->code;
    return swl_chrome_add_row(trace, row);
}

static int add_timed(struct swl_chrome *trace, const struct swl_chrome_event *event,
                     struct swl_chrome_row *row)
{
    char phase = event->phase;
    row->async = strchr("beSF", phase);
    if (phase == 'X')
        return add_complete(trace, event, row);
    if (strchr("BbS", phase))
        return add_slice(trace, event, SWL_CHROME_BEGIN, row);
    if (strchr("EeF", phase))
        return add_slice(trace, event, SWL_CHROME_END, row);
    if (strchr("iInRTp", phase))
        return add_slice(trace, event, SWL_CHROME_INSTANT, row);
    if (phase == 'C')
        return add_counter(trace, event, row);
    if (phase == 's' || phase == 't')
        return add_flow(trace, event, phase == 's' ? SWL_CHROME_FLOW_START : SWL_CHROME_FLOW_STEP,
                        row);
    if (phase == 'f')
        return add_flow(trace, event,
                        event->encloses ? SWL_CHROME_FLOW_END : SWL_CHROME_FLOW_END_AHEAD, row);
    return count_fault(trace, SWL_CHROME_UNKNOWN_PHASE);
}

int swl_chrome_add_event(struct swl_chrome *trace, const struct swl_chrome_event *event)
{
    struct swl_chrome_row row = { event->time_ns, event->time_ns, .serial = trace->events++ };
    if (event->phase == 'M')
        return swl_chrome_name_lane(&trace->lanes, event, trace->error);
    if (!event->phase && !event->has_time && !*event->name)
        return 0; /* some writers close their list with {} */
    if (!event->phase || !event->has_time || event->malformed)
        return count_fault(trace, SWL_CHROME_MALFORMED);
    if (llabs(event->time_ns) > MOST_NS)
        return count_fault(trace, SWL_CHROME_OUT_OF_RANGE);
    trace->timed_events++;
    trace->unix_events += event->time_ns >= SWL_CHROME_UNIX_NS;
    trace->faults[SWL_CHROME_SURPLUS_ARGUMENT] += event->surplus_arguments;
    return add_timed(trace, event, &row);
}
