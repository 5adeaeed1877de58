/* The lossless JSON form: each capture's chunks as they are, a chunk or an entry to a line. */
#include "capture/json_form.h"
#include "capture/facts.h"
#include "capture/pack.h"
#include "capture/scan.h"
#include "export/export.h"
#include "json/writer.h"

#include <stdlib.h>

struct printer {
    struct swl_output *output;
    struct swl_facts *facts;
    bool has_chunks;
    int64_t written_ns;
};

/* Takes over `members`, and leaves the chunk's object open. */
static void open_chunk(struct printer *printer, unsigned type, json_t *members)
{
    struct swl_output *output = printer->output;
    swl_output_format(output, "%s\n{\"type\":\"%s\",\"written_ns\":\"%jd\"%s",
                      printer->has_chunks ? "," : "", swl_chunk_type_words[type],
                      (intmax_t)printer->written_ns, json_object_size(members) ? "," : "");
    printer->has_chunks = true;
    swl_json_print(output, members, SWL_JSON_MEMBERS);
}

static void print_member(struct swl_output *output, enum swl_entry_key key, uint64_t value)
{
    enum swl_field_type type = swl_entry_key_types[key];
    bool is_signed = type == SWL_FIELD_LENGTH || type == SWL_FIELD_TIME;
    uint64_t size = is_signed && (int64_t)value < 0 ? -value : value;
    bool quoted = type == SWL_FIELD_TICKS || type == SWL_FIELD_TIME || size > SWL_EXACT_IN_DOUBLE;
    char *at = swl_output_room(output, 64);
    at = stpcpy(stpcpy(stpcpy(at, ",\""), swl_entry_key_words[key]), quoted ? "\":\"" : "\":");
    at = is_signed ? swl_put_i64(at, (int64_t)value) : swl_put_u64(at, value);
    output->at = stpcpy(at, quoted ? "\"" : "");
}

static void print_entry(struct swl_output *output, const struct swl_entry *entry)
{
    swl_output_text(output, "\n {\"kind\":\"");
    swl_output_text(output, swl_entry_kind_words[entry->kind]);
    swl_output_text(output, "\"");
    if (swl_entry_is_named(entry->kind))
        print_member(output, SWL_KEY_NAME, entry->name);
    if (entry->has_task)
        print_member(output, SWL_KEY_TASK, entry->task);
    if (swl_entry_is_stamped(entry->kind))
        print_member(output, SWL_KEY_TICKS, entry->ticks);
    for (unsigned i = 0; i < swl_entry_values(entry->kind); i++)
        print_member(output, swl_entry_value_keys[entry->kind][i], entry->values[i]);
    swl_output_text(output, "}");
}

/* With no output, it only checks that the entries unpack. */
static bool print_entries(struct swl_output *output, const struct swl_payload *payload)
{
    struct swl_packing packing = { 0 };
    struct swl_entry entry;
    for (const uint8_t *at = payload->at; at < payload->end;) {
        if (output && at != payload->at)
            swl_output_text(output, ",");
        if (!(at = swl_unpack(&packing, at, &entry)) || at > payload->end)
            return false;
        if (output)
            print_entry(output, &entry);
    }
    return true;
}

static int print_markers(struct printer *printer, const struct swl_chunk *chunk,
                         const struct swl_payload *payload)
{
    if (!print_entries(NULL, payload))
        return SWL_SCAN_MALFORMED;
    open_chunk(printer, SWL_CHUNK_MARKERS,
               swl_fields_write(json_object(), swl_markers_header_fields, &chunk->markers));
    swl_output_text(printer->output, ",\"entries\":[");
    print_entries(printer->output, payload);
    swl_output_text(printer->output, "]}");
    return printer->output->status;
}

static int print_facts(struct printer *printer, const struct swl_payload *payload)
{
    struct swl_output *output = printer->output;
    struct swl_facts *facts = printer->facts;
    if (!swl_facts_unpack(payload, facts))
        return SWL_SCAN_MALFORMED;
    open_chunk(printer, SWL_CHUNK_FACTS,
               swl_fields_write(json_object(), swl_facts_header_fields, &facts->header));
    swl_output_text(output, ",\"facts\":[");
    for (const struct swl_fact *fact = facts->items; fact < facts->items + facts->header.count;
         fact++) {
        swl_output_format(output, "%s\n {\"source\":\"%s\"", fact == facts->items ? "" : ",",
                          swl_fact_source_words[fact->source]);
        print_member(output, SWL_KEY_TICKS, fact->at.ticks);
        if (fact->after.ns != SWL_HOST_NEVER)
            print_member(output, SWL_KEY_AFTER_NS, (uint64_t)fact->after.ns);
        if (fact->by.ns != SWL_HOST_FOREVER)
            print_member(output, SWL_KEY_BY_NS, (uint64_t)fact->by.ns);
        swl_output_text(output, "}");
    }
    swl_output_text(output, "]}");
    return output->status;
}

/* Takes over `members`. */
static int print_plain(struct printer *printer, unsigned type, json_t *members)
{
    open_chunk(printer, type, members);
    swl_output_text(printer->output, "}");
    return printer->output->status;
}

static int print_chunk(void *context, size_t part, const struct swl_chunk *chunk,
                       const struct swl_payload *payload, json_t *record)
{
    struct printer *printer = context;
    struct swl_meta meta;
    struct swl_error why;
    (void)part;
    printer->written_ns = chunk->header.written_ns;
    switch (chunk->header.type) {
    case SWL_CHUNK_MARKERS:
        return print_markers(printer, chunk, payload);
    case SWL_CHUNK_FACTS:
        return print_facts(printer, payload);
    case SWL_CHUNK_PULSE:
        return print_plain(printer, SWL_CHUNK_PULSE, json_object());
    case SWL_CHUNK_CHECKPOINT: /* an index, which is made anew on reading */
        return 0;
    default:
        return swl_meta_parse(record, NULL, &meta, &why) < 0
                   ? SWL_SCAN_MALFORMED
                   : print_plain(printer, chunk->header.type, json_pack("{sO}", "record", record));
    }
}

/* A copy of a damaged capture must not pass for a whole one. */
static int print_damage(void *context, const char *sentence)
{
    return print_plain(context, SWL_CHUNK_META,
                       json_pack("{so}", "record", swl_text_meta_json(SWL_META_DAMAGE, sentence)));
}

int swl_print_json(const struct swl_export *job, struct swl_output *output, struct swl_error *error)
{
    struct printer printer = { output, .facts = malloc(sizeof *printer.facts) };
    struct swl_scan scan = { &printer, .loads_markers = true, print_chunk, print_damage };
    int rc = printer.facts ? 0 : swl_fail_memory(error);
    swl_output_format(output, "{\"format\":\"" SWL_JSON_FORM "\",\"version\":%u,\"captures\":[",
                      SWL_CAPTURE_VERSION);
    for (size_t i = 0; rc == 0 && i < job->timeline->rank_count; i++) {
        const struct swl_timeline_rank *rank = &job->timeline->ranks[i];
        swl_output_text(output, i ? ",\n{\"chunks\":[" : "\n{\"chunks\":[");
        printer.has_chunks = false;
        rc = swl_scan(rank->parts, rank->part_count, &scan, error);
        swl_output_text(output, "]}");
    }
    swl_output_text(output, "]}\n");
    free(printer.facts);
    return rc;
}
