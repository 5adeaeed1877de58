/* One row a span, after RFC 4180 but for its line ends. */
#include "export/export.h"

#include "base/text.h"
#include "export/press.h"
#include "timeline/cores/on_core.h"
#include "json/writer.h"

#include <stdio.h>
#include <stdlib.h>

#define HEADER                                                                              \
    "rank,device,epoch,lane,depth,category,name,task,begin_ticks,end_ticks,clock,begin_ns," \
    "end_ns,error_ns,state,kind,lane_name,args\n"

/* The fields that all rows of a track share. */
struct track_fields {
    char *clock, *lane_name;
};

struct csv {
    struct swl_press *press;
    struct track_fields *tracks;
};

static void put_doubling_quotes(FILE *to, const char *text)
{
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', to);
        fputc(*text, to);
    }
}

/* A field can hold a newline. Other controls are spelled out, since CSV is read in terminals. */
static bool put_lines(FILE *to, const char *text)
{
    for (;;) {
        size_t length = strcspn(text, "\n");
        char *line = strndup(text, length), *printable = line ? swl_text_printable(line) : NULL;
        free(line);
        if (!printable)
            return false;
        put_doubling_quotes(to, printable);
        free(printable);
        if (!text[length])
            return true;
        fputc('\n', to);
        text += length + 1;
    }
}

static bool put_field(FILE *to, const char *text)
{
    const char *quote = strpbrk(text, "\",\n") ? "\"" : "";
    bool formula = *text && strchr("=+-@", *text);
    fprintf(to, "%s%s", quote, formula ? "'" : "");
    return put_lines(to, text) && fputs(quote, to) >= 0;
}

/* The one or two texts as fields, each with its comma. */
static char *format_fields(const char *first, const char *second)
{
    char *fields = NULL;
    size_t length;
    FILE *to = open_memstream(&fields, &length);
    if (!to)
        return NULL;
    bool done = put_field(to, first) && fputc(',', to) >= 0 &&
                (!second || (put_field(to, second) && fputc(',', to) >= 0));
    if (fclose(to) || !done) {
        free(fields);
        return NULL;
    }
    return fields;
}

static char *format_name(const struct swl_label *label)
{
    return format_fields(label->category, label->text);
}

/* A JSON key, inside a quoted field. */
static char *format_key(const struct swl_label *label)
{
    char *json = swl_json_quote(label->text), *key = NULL;
    size_t length;
    FILE *to = json ? open_memstream(&key, &length) : NULL;
    if (to) {
        put_doubling_quotes(to, json);
        fputc(':', to);
        fclose(to);
    }
    free(json);
    return key;
}

static char *put_unsigned(char *at, bool known, uint64_t value)
{
    if (known)
        at = swl_put_u64(at, value);
    *at = ',';
    return at + 1;
}

static char *put_signed(char *at, bool known, int64_t value)
{
    if (known)
        at = swl_put_i64(at, value);
    *at = ',';
    return at + 1;
}

static void print_place(struct swl_output *output, const struct swl_span *span)
{
    const struct swl_timeline_lane *lane = span->track->lane;
    int32_t rank = lane->device->rank->meta.rank;
    char *at = swl_output_room(output, SWL_OUTPUT_ROOM);
    at = put_signed(at, rank >= 0, rank);
    at = put_unsigned(at, true, lane->meta.device);
    at = put_unsigned(at, true, span->track->epoch->meta.epoch);
    at = put_unsigned(at, true, lane->meta.lane);
    output->at = put_unsigned(at, true, span->depth);
}

static void print_ticks(struct swl_output *output, const struct swl_span *span)
{
    char *at = swl_output_room(output, SWL_OUTPUT_ROOM);
    at = put_unsigned(at, span->has_task, span->task);
    at = put_unsigned(at, span->has_begin, span->begin.ticks);
    output->at = put_unsigned(at, span->has_end, span->end.ticks);
}

static void print_times(struct swl_output *output, const struct swl_span *span)
{
    static const char *const kinds[] = {
        [SWL_SPAN_NESTED] = ",nested,",
        [SWL_SPAN_KEYED] = ",keyed,",
        [SWL_SPAN_WAIT] = ",wait,",
    };
    bool bounded = span->error_ns >= 0 && !span->track->lane->device->rank->meta.stated_times;
    char *at = swl_output_room(output, SWL_OUTPUT_ROOM);
    at = put_signed(at, span->track->timed, span->begin.ns);
    at = put_signed(at, span->track->timed, span->end.ns);
    at = put_signed(at, bounded, span->error_ns);
    output->at = stpcpy(stpcpy(at, swl_span_state_name(span->state)), kinds[span->kind]);
}

static void print_arguments(struct swl_pen *pen, const struct swl_span *span)
{
    for (size_t i = 0; i < span->argument_count; i++) {
        swl_output_text(pen->output, i ? "," : "\"{");
        swl_label_cache_print(&pen->keys, span->arguments[i].label, pen->output);
        swl_output_i64(pen->output, span->arguments[i].value);
    }
    if (span->argument_count)
        swl_output_text(pen->output, "}\"");
}

static void print_span(const struct track_fields *fields, struct swl_pen *pen,
                       const struct swl_span *span)
{
    print_place(pen->output, span);
    swl_label_cache_print(&pen->names, span->label, pen->output);
    print_ticks(pen->output, span);
    swl_output_text(pen->output, fields->clock);
    print_times(pen->output, span);
    swl_output_text(pen->output, fields->lane_name);
    print_arguments(pen, span);
    swl_output_text(pen->output, "\n");
}

static void print_batch(const void *context, struct swl_pen *pen, const struct swl_batch *batch,
                        const void *fields)
{
    (void)context;
    for (size_t row = 0; row < batch->count; row++) {
        struct swl_span span = swl_batch_span(batch, row);
        if (span.kind != SWL_SPAN_INSTANT)
            print_span(fields, pen, &span);
    }
}

static int on_batch(void *context, const struct swl_batch *batch)
{
    struct csv *csv = context;
    const struct swl_track *track = batch->track;
    struct track_fields *fields = &csv->tracks[track->index];
    if (!fields->clock) {
        fields->clock = format_fields(track->clock ? track->clock : "", NULL);
        fields->lane_name = format_fields(track->lane->meta.name, NULL);
        if (!fields->clock || !fields->lane_name)
            return swl_output_fail_memory(swl_press_output(csv->press));
    }
    *(struct track_fields *)swl_press_note(csv->press) = *fields;
    swl_press_add(csv->press, batch);
    return swl_press_output(csv->press)->status;
}

int swl_print_csv(const struct swl_export *job, struct swl_output *output, struct swl_error *error)
{
    const struct swl_printer printer = {
        NULL, sizeof(struct track_fields), .uses_stamps = true, print_batch, format_name, format_key
    };
    swl_output_text(output, HEADER);
    struct csv csv = { swl_press_open(&printer, output, error),
                       calloc(job->timeline->track_count + 1, sizeof *csv.tracks) };
    struct swl_visitor visitor = { .context = &csv, .batch = on_batch };
    int rc = csv.press && csv.tracks
                 ? swl_timeline_walk_on_core(job->timeline, &visitor, false, error)
                 : swl_fail_memory(error);
    rc = swl_press_close(csv.press, rc);
    for (size_t i = 0; csv.tracks && i < job->timeline->track_count; i++) {
        free(csv.tracks[i].clock);
        free(csv.tracks[i].lane_name);
    }
    free(csv.tracks);
    return rc;
}
