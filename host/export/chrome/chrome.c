/*
 * Chrome's trace events: a group is a process and a row a thread. Every slice is a complete event,
 * since importers pair begins and ends wrongly once a file mixes the two kinds.
 */
#include "base/text.h"
#include "export/caption.h"
#include "export/label_cache.h"
#include "export/viewer.h"
#include "json/writer.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_EVENTS 2000000

/* A process and a thread. They count from 1, since a thread 0 is read as its process. */
struct place {
    uint32_t pid, tid;
};

static struct place place_of(const struct swl_viewer_row *row)
{
    return (struct place){ row->group->index + 1, row->id };
}

static char *format_name(const struct swl_label *label)
{
    char *name = swl_json_quote(label->text), *category = swl_json_quote(label->category);
    char *both =
        name && category ? swl_text_format(",\"name\":%s,\"cat\":%s", name, category) : NULL;
    free(name);
    free(category);
    return both;
}

static char *format_key(const struct swl_label *label)
{
    char *name = swl_caption_argument(label), *key = name ? swl_json_quote(name) : NULL;
    free(name);
    return key;
}

static char *put_microseconds(char *at, int64_t ns)
{
    at = swl_put_i64(at, ns / 1000);
    int fraction = (int)(ns % 1000);
    at[0] = '.';
    at[1] = (char)('0' + fraction / 100);
    at[2] = (char)('0' + fraction / 10 % 10);
    at[3] = (char)('0' + fraction % 10);
    return at + 4;
}

/* Leaves the event open. */
static void start_event(struct swl_output *output, char phase, struct place place, int64_t ns)
{
    char *at = stpcpy(swl_output_room(output, SWL_OUTPUT_ROOM), ",\n{\"ph\":\"");
    *at++ = phase;
    at = swl_put_u64(stpcpy(at, "\",\"pid\":"), place.pid);
    at = swl_put_u64(stpcpy(at, ",\"tid\":"), place.tid);
    output->at = put_microseconds(stpcpy(at, ",\"ts\":"), ns);
}

static void start_slice(struct swl_output *output, struct place place, int64_t begin_ns,
                        int64_t end_ns)
{
    start_event(output, 'X', place, begin_ns);
    char *at = stpcpy(swl_output_room(output, SWL_OUTPUT_ROOM), ",\"dur\":");
    output->at = put_microseconds(at, end_ns - begin_ns);
}

/* `what` is "process" or "thread". */
static void describe(struct swl_output *output, const char *what, uint32_t pid, uint32_t tid,
                     const char *quoted_name, uint32_t order)
{
    swl_output_format(output,
                      ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s_name\","
                      "\"args\":{\"name\":%s}}",
                      pid, tid, what, quoted_name);
    swl_output_format(output,
                      ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s_sort_index\","
                      "\"args\":{\"sort_index\":%u}}",
                      pid, tid, what, order);
}

static void add_row(void *context, struct swl_viewer_row *row)
{
    struct swl_output *output = context;
    char *quoted = swl_json_quote(row->title);
    free(row->title);
    row->title = quoted;
    if (!quoted)
        swl_output_fail_memory(output);
    else if (row->kind != SWL_ROW_COUNTER && row->kind != SWL_ROW_BOUND)
        describe(output, "thread", row->group->index + 1, row->id, quoted, row->order);
}

static void add_group(void *context, const struct swl_group *group, const char *rank,
                      const char *title)
{
    struct swl_output *output = context;
    char *name = swl_text_format("%s / %s", rank, title);
    char *quoted = name ? swl_json_quote(name) : NULL;
    if (quoted)
        describe(output, "process", group->index + 1, 0, quoted, group->index);
    else
        swl_output_fail_memory(output);
    free(name);
    free(quoted);
}

static void print_argument(struct swl_pen *pen, const struct swl_argument *argument)
{
    bool exact = argument->value >= -SWL_EXACT_IN_DOUBLE && argument->value <= SWL_EXACT_IN_DOUBLE;
    swl_label_cache_print(&pen->keys, argument->label, pen->output);
    swl_output_text(pen->output, exact ? ":" : ":\"");
    swl_output_i64(pen->output, argument->value);
    swl_output_text(pen->output, exact ? "," : "\",");
}

/* Each member ends in a comma, and the last comma becomes the brace. */
static void print_arguments(struct swl_pen *pen, const struct swl_span *span)
{
    struct swl_output *output = pen->output;
    if (!span->has_task && span->state == SWL_SPAN_CLOSED && !span->argument_count)
        return;
    char *at = stpcpy(swl_output_room(output, SWL_OUTPUT_ROOM), ",\"args\":{");
    if (span->has_task)
        at = stpcpy(swl_put_u64(stpcpy(at, "\"task\":\""), span->task), "\",");
    if (span->state != SWL_SPAN_CLOSED)
        at = stpcpy(stpcpy(stpcpy(at, "\"state\":\""), swl_span_state_name(span->state)), "\",");
    output->at = at;
    for (size_t i = 0; i < span->argument_count; i++)
        print_argument(pen, &span->arguments[i]);
    output->at[-1] = '}';
}

/*
 * A flow cannot run backwards, so it leaves early and arrives late. But each end binds to the slice
 * that began last, so it arrives at the begin of a slice that has others inside.
 */
static void print_link(struct swl_pen *pen, struct place place, const struct swl_slice *slice,
                       const struct swl_link_end *link)
{
    bool late =
        !link->outgoing && slice->phase == SWL_PHASE_WHOLE && slice->end_ns > slice->begin_ns;
    start_event(pen->output, link->outgoing ? 's' : 'f', place,
                late ? slice->end_ns - 1 : slice->begin_ns);
    swl_label_cache_print(&pen->names, link->label, pen->output);
    swl_output_format(pen->output, ",\"id\":\"0x%" PRIx64 "\"%s}", link->id,
                      link->outgoing ? "" : ",\"bp\":\"e\"");
}

static void print_slice(struct swl_pen *pen, struct place place, const struct swl_slice *slice,
                        const struct swl_span *span)
{
    if (span->kind == SWL_SPAN_INSTANT) {
        start_event(pen->output, 'i', place, slice->begin_ns);
        swl_output_text(pen->output, ",\"s\":\"t\"");
    } else {
        start_slice(pen->output, place, slice->begin_ns, slice->end_ns);
    }
    swl_label_cache_print(&pen->names, span->label, pen->output);
    print_arguments(pen, span);
    swl_output_text(pen->output, "}");
    for (size_t i = 0; i < span->link_count; i++)
        print_link(pen, place, slice, &span->links[i]);
}

static void print_slices(const void *context, struct swl_pen *pen, const struct swl_batch *batch,
                         const void *note)
{
    const struct swl_slices *slices = note;
    (void)context;
    for (size_t i = 0; i < batch->count; i++) {
        struct swl_span span = swl_batch_span(batch, i);
        if (batch->traits[i].phase != SWL_PHASE_START)
            print_slice(pen, (struct place){ slices->group_index + 1, slices->all[i].row_id },
                        &slices->all[i], &span);
    }
}

static void add_note(void *context, const struct swl_viewer_row *row, const char *text,
                     int64_t begin_ns, int64_t end_ns)
{
    struct swl_output *output = context;
    start_slice(output, place_of(row), begin_ns, end_ns);
    swl_output_text(output, ",\"cat\":\"" SWL_OWN_CATEGORY "\",\"name\":");
    swl_output_json_text(output, text);
    swl_output_text(output, "}");
}

static void add_value(void *context, const struct swl_viewer_row *row, int64_t ns, int64_t value)
{
    struct swl_output *output = context;
    start_event(output, 'C', place_of(row), ns);
    swl_output_text(output, ",\"name\":");
    swl_output_text(output, row->title);
    swl_output_text(output, ",\"args\":{\"value\":");
    swl_output_i64(output, value);
    swl_output_text(output, "}}");
}

/* Takes the text. */
static void print_member(struct swl_output *output, const char *key, char *text)
{
    swl_output_format(output, ",\n\"%s\":", key);
    swl_json_print(output, text ? swl_json_bytes(text) : NULL, SWL_JSON_LINE);
    free(text);
}

/* Times count from a stored base, since readers keep them as doubles. */
static void print_ending(struct swl_output *output, const struct swl_chart *chart)
{
    const struct swl_timeline *timeline = chart->timeline;
    swl_output_text(output, "\n],\n");
    if (chart->wall_ns) /* as PyTorch gives it */
        swl_output_format(output, "\"baseTimeNanoseconds\":%" PRId64 ",\n", chart->wall_ns);
    swl_output_format(output, "\"otherData\":{\"time_unit\":\"us\",\"base_ns\":\"%" PRId64 "\"",
                      chart->base_ns);
    if (chart->axis)
        print_member(output, "clock", strdup(chart->axis));
    print_member(output, "axis", swl_caption_axis(chart));
    print_member(output, "assumptions", swl_caption_assumptions(chart));
    swl_output_text(output, ",\n\"warnings\":[");
    for (size_t i = 0; i < timeline->finding_count; i++) {
        swl_output_text(output, i ? ",\n" : "");
        swl_output_json_text(output, timeline->findings[i].text);
    }
    swl_output_text(output, "]}}\n");
}

static int print_trace(const struct swl_export *job, struct swl_chart *chart,
                       struct swl_press *press, struct swl_error *error)
{
    struct swl_output *output = swl_press_output(press);
    const struct swl_encoder encoder = {
        .context = output,
        .most_events = MOST_EVENTS,
        .add_row = add_row,
        .add_note = add_note,
        .add_value = add_value,
        .add_group = add_group,
    };
    /* A first event that says nothing, so that every other one can start with its comma. */
    swl_output_text(output, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"tid\":0,"
                            "\"name\":\"process_sort_index\",\"args\":{\"sort_index\":0}}");
    int rc = swl_viewer_walk(job, chart, &encoder, press, error);
    if (rc >= 0)
        print_ending(output, chart);
    return rc;
}

int swl_print_chrome(const struct swl_export *job, struct swl_output *output,
                     struct swl_error *error)
{
    const struct swl_printer printer = {
        .note_bytes = sizeof(struct swl_slices), .print = print_slices, format_name, format_key
    };
    struct swl_press *press = swl_press_open(&printer, output, error);
    struct swl_chart chart;
    int rc = swl_chart_init(&chart, job->timeline) && press ? print_trace(job, &chart, press, error)
                                                            : swl_fail_memory(error);
    swl_chart_free(&chart);
    return swl_press_close(press, rc);
}
