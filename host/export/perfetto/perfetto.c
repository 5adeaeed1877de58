/*
 * Perfetto's protobuf trace. Each track is a sequence with interned names and a clock of its own,
 * so that an event on its nested row takes only the step since the last one.
 */
#include "base/text.h"
#include "export/caption.h"
#include "export/label_cache.h"
#include "export/perfetto/fields.h"
#include "export/perfetto/protobuf.h"
#include "export/viewer.h"

#include <stdlib.h>

#define MOST_EVENTS 5000000
#define MOST_WARNINGS 20
#define FIXED_BYTES 256 /* the most that a packet takes beside its texts, arguments and links */
#define ITEM_BYTES 24   /* the most that an argument or a link takes */

enum {
    KEY_TASK = 1,
    KEY_STATE,
    FIRST_ARGUMENT_KEY
};
enum {
    SHARED_SEQUENCE = 1
};
enum uuid_kind {
    UUID_ROW,
    UUID_GROUP,
    UUID_RANK,
    UUID_ROOT,
    UUID_KINDS
};

struct id_set {
    uint64_t *items;
    size_t capacity;
};

struct position {
    uint32_t id; /* 0 until its sequence starts */
    uint32_t row_id;
    int64_t now_ns;
};

struct sequence {
    struct position at;
    struct id_set names, categories, keys; /* interned so far */
};

/* What the press prints a batch with. */
struct note {
    struct swl_slices slices;
    struct position position;
    size_t most_bytes;
};

struct perfetto {
    struct swl_output *output;
    const struct swl_chart *chart;
    uint64_t base_ns;
    struct sequence *sequences; /* for each track */
    uint32_t last_sequence_id;
    size_t tracks_done;
    const struct swl_timeline_rank *rank; /* the last one that was described */
};

static uint64_t uuid_of(enum uuid_kind kind, size_t index)
{
    return index * UUID_KINDS + kind;
}

SWL_HOT char *close_packet(char *packet, char *at, uint32_t sequence)
{
    return swl_proto_close(packet, swl_proto_number(at, PACKET_SEQUENCE, sequence));
}

static void intern(struct perfetto *trace, uint32_t sequence, unsigned table, uint32_t id,
                   const char *text)
{
    char *start = swl_output_reserve(trace->output, FIXED_BYTES + strlen(text));
    if (!start)
        return;
    char *packet = swl_proto_open(start, TRACE_PACKET);
    char *interned = swl_proto_open(packet, PACKET_INTERNED);
    char *entry = swl_proto_open(interned, table);
    char *at = swl_proto_text(swl_proto_number(entry, ENTRY_ID, id), ENTRY_TEXT, text);
    at = swl_proto_close(interned, swl_proto_close(entry, at));
    trace->output->at = close_packet(packet, at, sequence);
}

static char *put_clock(char *at, unsigned id, uint64_t ns)
{
    char *clock = swl_proto_open(at, SNAPSHOT_CLOCK);
    at = swl_proto_number(clock, CLOCK_ID, id);
    return swl_proto_close(clock, swl_proto_number(at, CLOCK_TIMESTAMP, ns));
}

/* Every sequence starts at the base, since no snapshot may go back in time. */
static char *put_snapshot(char *at, const struct perfetto *trace)
{
    uint64_t base_ns = trace->base_ns;
    char *snapshot = swl_proto_open(at, PACKET_CLOCK_SNAPSHOT);
    at = put_clock(snapshot, CLOCK_HOST, base_ns);
    if (trace->chart->wall_ns && !trace->last_sequence_id)
        at = put_clock(at, CLOCK_WALL, (uint64_t)trace->chart->wall_ns);
    char *clock = swl_proto_open(at, SNAPSHOT_CLOCK);
    at = swl_proto_number(clock, CLOCK_ID, CLOCK_OF_STEPS);
    at = swl_proto_number(at, CLOCK_TIMESTAMP, base_ns);
    at = swl_proto_close(clock, swl_proto_number(at, CLOCK_IS_INCREMENTAL, true));
    return swl_proto_close(snapshot, swl_proto_number(at, SNAPSHOT_PRIMARY, CLOCK_HOST));
}

static uint32_t start_sequence(struct perfetto *trace, uint64_t default_uuid)
{
    char *packet = swl_proto_open(swl_output_room(trace->output, FIXED_BYTES), TRACE_PACKET);
    char *at = swl_proto_number(packet, PACKET_SEQUENCE_FLAGS, FLAG_STATE_CLEARED);
    char *defaults = swl_proto_open(put_snapshot(at, trace), PACKET_DEFAULTS);
    at = swl_proto_number(defaults, DEFAULTS_CLOCK, CLOCK_OF_STEPS);
    char *event = swl_proto_open(at, DEFAULTS_EVENT);
    at = swl_proto_close(event, swl_proto_number(event, EVENT_TRACK, default_uuid));
    trace->output->at =
        close_packet(packet, swl_proto_close(defaults, at), ++trace->last_sequence_id);
    return trace->last_sequence_id;
}

static inline bool has(const struct id_set *set, uint32_t id)
{
    return id / 64 < set->capacity && set->items[id / 64] >> id % 64 & 1;
}

static void add(struct perfetto *trace, struct id_set *set, uint32_t id)
{
    if (swl_array_reserve(set, (size_t)id / 64 + 1))
        set->items[id / 64] |= (uint64_t)1 << id % 64;
    else
        swl_output_fail_memory(trace->output);
}

static void intern_label(struct perfetto *trace, struct sequence *sequence, uint32_t row_id,
                         const struct swl_label *label)
{
    if (!sequence->at.id) {
        sequence->at.row_id = row_id;
        sequence->at.id = start_sequence(trace, uuid_of(UUID_ROW, row_id));
        intern(trace, sequence->at.id, INTERNED_ANNOTATION_NAME, KEY_TASK, "task");
        intern(trace, sequence->at.id, INTERNED_ANNOTATION_NAME, KEY_STATE, "state");
    }
    intern(trace, sequence->at.id, INTERNED_NAME, label->index + 1, label->text);
    add(trace, &sequence->names, label->index);
    if (!has(&sequence->categories, label->category_index)) {
        intern(trace, sequence->at.id, INTERNED_CATEGORY, label->category_index + 1,
               label->category);
        add(trace, &sequence->categories, label->category_index);
    }
}

static void intern_key(struct perfetto *trace, struct sequence *sequence,
                       const struct swl_label *label)
{
    char *key = swl_caption_argument(label);
    if (key)
        intern(trace, sequence->at.id, INTERNED_ANNOTATION_NAME, label->index + FIRST_ARGUMENT_KEY,
               key);
    else
        swl_output_fail_memory(trace->output);
    add(trace, &sequence->keys, label->index);
    free(key);
}

/* Returns where the event's body goes. */
SWL_HOT char *open_event_at(const struct perfetto *trace, char *packet, int64_t ns)
{
    char *at = swl_proto_long_number(packet, PACKET_TIMESTAMP, trace->base_ns + (uint64_t)ns);
    return swl_proto_open(swl_proto_number(at, PACKET_CLOCK, CLOCK_HOST), PACKET_EVENT);
}

SWL_HOT char *put_number(char *at, uint32_t key, unsigned field, uint64_t value)
{
    char *annotation = swl_proto_open(at, EVENT_ANNOTATION);
    at = swl_proto_number(annotation, ANNOTATION_NAME_ID, key);
    return swl_proto_close_short(annotation, swl_proto_number(at, field, value));
}

static char *put_links(char *at, const struct swl_batch *batch, size_t i, bool outgoing)
{
    const struct swl_link_end *link = batch->links + batch->first_link[i];
    for (const struct swl_link_end *end = link + batch->link_count[i]; link != end; link++)
        if (link->outgoing == outgoing)
            at = swl_proto_fixed64(at, outgoing ? EVENT_FLOW : EVENT_TERMINATING_FLOW, link->id);
    return at;
}

static char *put_state(char *at, enum swl_span_state state)
{
    char *annotation = swl_proto_open(at, EVENT_ANNOTATION);
    at = swl_proto_number(annotation, ANNOTATION_NAME_ID, KEY_STATE);
    return swl_proto_close(annotation,
                           swl_proto_text(at, ANNOTATION_STRING, swl_span_state_name(state)));
}

/* One row of a batch on its way out. */
struct slice {
    const struct swl_batch *batch;
    size_t index;
    const struct swl_slice *drawn;
    struct position *sequence;
};

/* A flow cannot run backwards, so it leaves at its source's begin and arrives at its target's end.
 */
SWL_HOT char *put_opening(char *at, struct slice slice)
{
    const struct swl_label *label = slice.batch->label[slice.index];
    at = swl_proto_number(at, EVENT_NAME_ID, label->index + 1);
    at = swl_proto_number(at, EVENT_CATEGORY_ID, label->category_index + 1);
    if (slice.batch->traits[slice.index].has_task)
        at = put_number(at, KEY_TASK, ANNOTATION_UNSIGNED, slice.batch->task[slice.index]);
    return SWL_RARELY(slice.batch->links) ? put_links(at, slice.batch, slice.index, true) : at;
}

SWL_HOT char *put_closing(char *at, struct slice slice)
{
    const struct swl_batch *batch = slice.batch;
    if (SWL_RARELY(batch->traits[slice.index].state != SWL_SPAN_CLOSED))
        at = put_state(at, batch->traits[slice.index].state);
    for (size_t i = 0, count = swl_batch_argument_count(batch, slice.index); i < count; i++) {
        const struct swl_argument *argument =
            &batch->arguments.items[batch->first_argument[slice.index] + i];
        at = put_number(at, argument->label->index + FIRST_ARGUMENT_KEY, ANNOTATION_SIGNED,
                        (uint64_t)argument->value);
    }
    return SWL_RARELY(batch->links) ? put_links(at, batch, slice.index, false) : at;
}

SWL_HOT char *put_event(const struct perfetto *trace, char *at, struct slice slice,
                        enum perfetto_event_type type, int64_t ns)
{
    struct position *sequence = slice.sequence;
    char *packet = swl_proto_open(at, TRACE_PACKET), *event;
    if (slice.drawn->nested) {
        at = swl_proto_number(packet, PACKET_TIMESTAMP, (uint64_t)(ns - sequence->now_ns));
        event = swl_proto_open(at, PACKET_EVENT);
        sequence->now_ns = ns;
    } else {
        event = open_event_at(trace, packet, ns);
    }
    at = slice.drawn->row_id == sequence->row_id
             ? event
             : swl_proto_number(event, EVENT_TRACK, uuid_of(UUID_ROW, slice.drawn->row_id));
    at = swl_proto_number(at, EVENT_TYPE, type);
    if (type != TYPE_END)
        at = put_opening(at, slice);
    if (type != TYPE_BEGIN)
        at = put_closing(at, slice);
    return close_packet(packet, swl_proto_close(event, at), sequence->id);
}

static int64_t last_time_of(const struct swl_batch *batch, size_t i, const struct swl_slice *drawn)
{
    return batch->traits[i].kind == SWL_SPAN_INSTANT ? drawn->begin_ns : drawn->end_ns;
}

/* Interns what the batch needs, and returns the most bytes that its events take. */
static size_t intern_batch(struct perfetto *trace, struct sequence *sequence,
                           const struct swl_batch *batch, const struct swl_slices *slices)
{
    size_t items = batch->arguments.count;
    uint64_t names = 0;
    for (size_t i = 0; i < batch->count; i++)
        names |= batch->label[i]->name_bit;
    /* While there are few labels, each has a bit to itself. */
    bool known = trace->chart->timeline->label_count <= SWL_NAME_BITS && sequence->names.capacity &&
                 !(names & ~sequence->names.items[0]);
    for (size_t i = 0; !known && i < batch->count; i++)
        if (!has(&sequence->names, batch->label[i]->index) && slices->all[i].row_id)
            intern_label(trace, sequence, slices->all[i].row_id, batch->label[i]);
    for (size_t i = 0; i < batch->arguments.count; i++)
        if (!has(&sequence->keys, batch->arguments.items[i].label->index))
            intern_key(trace, sequence, batch->arguments.items[i].label);
    for (size_t i = 0; batch->links && i < batch->count; i++)
        items += batch->link_count[i];
    return FIXED_BYTES * batch->count + ITEM_BYTES * items;
}

static void prepare(void *context, const struct swl_batch *batch, struct swl_slices *slices)
{
    struct perfetto *trace = context;
    struct sequence *sequence = &trace->sequences[batch->track->index];
    struct note *note = (struct note *)slices;
    size_t end = batch->count;
    note->most_bytes = intern_batch(trace, sequence, batch, slices);
    note->position = sequence->at;
    while (end && !slices->all[end - 1].nested)
        end--;
    if (end)
        sequence->at.now_ns = last_time_of(batch, end - 1, &slices->all[end - 1]);
}

static void print_slices(const void *context, struct swl_pen *pen, const struct swl_batch *batch,
                         const void *bytes)
{
    const struct perfetto *trace = context;
    const struct note *note = bytes;
    char *at = swl_output_reserve(pen->output, note->most_bytes);
    if (!at)
        return;
    struct position own = note->position;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const struct swl_slice *drawn = &note->slices.all[i];
        struct slice slice = { batch, i, drawn, &own };
        if (SWL_RARELY(!drawn->row_id))
            continue;
        if (SWL_RARELY(batch->traits[i].kind == SWL_SPAN_INSTANT)) {
            at = put_event(trace, at, slice, TYPE_INSTANT, drawn->begin_ns);
            continue;
        }
        bool starts = drawn->phase == SWL_PHASE_START;
        if (drawn->phase != SWL_PHASE_FINISH)
            at = put_event(trace, at, slice, TYPE_BEGIN, starts ? drawn->end_ns : drawn->begin_ns);
        if (!starts)
            at = put_event(trace, at, slice, TYPE_END, drawn->end_ns);
    }
    pen->output->at = at;
}

/* An event of the shared sequence. `text` names it, unless that is NULL. */
static void add_plain_event(struct perfetto *trace, const struct swl_viewer_row *row, int64_t ns,
                            enum perfetto_event_type type, const char *text, int64_t value)
{
    char *packet = swl_proto_open(swl_output_room(trace->output, SWL_OUTPUT_ROOM), TRACE_PACKET);
    char *event = open_event_at(trace, packet, ns);
    char *at = swl_proto_number(event, EVENT_TRACK, uuid_of(UUID_ROW, row->id));
    at = swl_proto_number(at, EVENT_TYPE, type);
    if (text)
        at = swl_proto_text(swl_proto_text(at, EVENT_NAME, text), EVENT_CATEGORY, SWL_OWN_CATEGORY);
    if (type == TYPE_COUNTER)
        at = swl_proto_number(at, EVENT_COUNTER_VALUE, (uint64_t)value);
    trace->output->at = close_packet(packet, swl_proto_close(event, at), SHARED_SEQUENCE);
}

static void add_note(void *context, const struct swl_viewer_row *row, const char *text,
                     int64_t begin_ns, int64_t end_ns)
{
    add_plain_event(context, row, begin_ns, begin_ns == end_ns ? TYPE_INSTANT : TYPE_BEGIN, text,
                    0);
    if (begin_ns != end_ns)
        add_plain_event(context, row, end_ns, TYPE_END, NULL, 0);
}

static void add_value(void *context, const struct swl_viewer_row *row, int64_t ns, int64_t value)
{
    add_plain_event(context, row, ns, TYPE_COUNTER, NULL, value);
}

struct track {
    uint64_t uuid, parent;
    const char *name, *description;
    uint32_t order;
    bool counter;
    bool merges; /* with the siblings of its name, into one track on the screen */
};

static void describe(struct perfetto *trace, const struct track *track)
{
    size_t text_bytes = strlen(track->name) + (track->description ? strlen(track->description) : 0);
    char *start = swl_output_reserve(trace->output, FIXED_BYTES + text_bytes);
    if (!start)
        return;
    char *packet = swl_proto_open(start, TRACE_PACKET);
    char *descriptor = swl_proto_open(packet, PACKET_TRACK);
    char *at = swl_proto_number(descriptor, TRACK_UUID, track->uuid);
    at = swl_proto_text(at, TRACK_NAME, track->name);
    at = swl_proto_number(at, TRACK_ORDER, track->order);
    if (track->parent)
        at = swl_proto_number(at, TRACK_PARENT, track->parent);
    if (track->description)
        at = swl_proto_text(at, TRACK_DESCRIPTION, track->description);
    if (track->uuid % UUID_KINDS != UUID_ROW)
        at = swl_proto_number(at, TRACK_CHILD_ORDERING, ORDERING_EXPLICIT);
    if (track->counter)
        at = swl_proto_text(at, TRACK_COUNTER, "");
    else if (!track->merges)
        at = swl_proto_number(at, TRACK_MERGING, MERGING_NEVER);
    trace->output->at = close_packet(packet, swl_proto_close(descriptor, at), SHARED_SEQUENCE);
}

static void add_row(void *context, struct swl_viewer_row *row)
{
    describe(context, &(struct track){
                          .uuid = uuid_of(UUID_ROW, row->id),
                          .parent = uuid_of(UUID_GROUP, row->group->index),
                          .name = row->title,
                          .order = row->order,
                          .counter = row->kind == SWL_ROW_COUNTER || row->kind == SWL_ROW_BOUND,
                          .merges = row->kind == SWL_ROW_OVERLAPPING,
                      });
}

static void end_sequences(struct perfetto *trace, size_t last_rank)
{
    const struct swl_timeline *timeline = trace->chart->timeline;
    while (trace->tracks_done < timeline->track_count &&
           timeline->tracks[trace->tracks_done].lane->device->rank->index <= last_rank) {
        struct sequence *sequence = &trace->sequences[trace->tracks_done++];
        free(sequence->names.items);
        free(sequence->categories.items);
        free(sequence->keys.items);
    }
}

static void add_group(void *context, const struct swl_group *group, const char *rank_title,
                      const char *title)
{
    struct perfetto *trace = context;
    const struct swl_timeline_rank *rank = group->device->rank;
    struct track of_rank = { .uuid = uuid_of(UUID_RANK, rank->index),
                             .parent = UUID_ROOT,
                             .name = rank_title,
                             .order = (uint32_t)rank->index };
    struct track of_group = { .uuid = uuid_of(UUID_GROUP, group->index),
                              .parent = of_rank.uuid,
                              .name = title,
                              .order = group->index };
    if (trace->rank != rank)
        describe(trace, &of_rank);
    trace->rank = rank;
    describe(trace, &of_group);
    end_sequences(trace, rank->index);
}

static void add_root(struct perfetto *trace)
{
    const struct swl_timeline *timeline = trace->chart->timeline;
    char *name = swl_caption_axis(trace->chart), *text = swl_caption_assumptions(trace->chart);
    for (size_t i = 0; text && i < SWL_MIN(timeline->finding_count, MOST_WARNINGS); i++) {
        char *longer = swl_text_format("%s\nWarning: %s", text, timeline->findings[i].text);
        free(text);
        text = longer;
    }
    if (name && text)
        describe(trace, &(struct track){ .uuid = UUID_ROOT, .name = name, .description = text });
    else
        swl_output_fail_memory(trace->output);
    free(name);
    free(text);
}

int swl_print_perfetto(const struct swl_export *job, struct swl_output *output,
                       struct swl_error *error)
{
    struct swl_chart chart;
    struct perfetto trace = {
        .chart = &chart,
        .sequences = calloc(job->timeline->track_count + 1, sizeof *trace.sequences),
    };
    const struct swl_encoder encoder = {
        .context = &trace,
        .most_events = MOST_EVENTS,
        .add_row = add_row,
        .prepare = prepare,
        .add_note = add_note,
        .add_value = add_value,
        .add_group = add_group,
    };
    const struct swl_printer printer = { &trace, sizeof(struct note), .print = print_slices };
    struct swl_press *press = swl_press_open(&printer, output, error);
    int rc = swl_chart_init(&chart, job->timeline) && trace.sequences && press
                 ? 0
                 : swl_fail_memory(error);
    if (!rc) {
        trace.output = swl_press_output(press);
        trace.base_ns = (uint64_t)SWL_MAX(chart.base_ns, 0);
        start_sequence(&trace, UUID_ROOT);
        rc = swl_viewer_walk(job, &chart, &encoder, press, error);
        add_root(&trace);
        end_sequences(&trace, SIZE_MAX);
    }
    rc = swl_press_close(press, rc);
    swl_chart_free(&chart);
    free(trace.sequences);
    return rc;
}
