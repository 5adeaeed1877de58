/* Turns the lossless JSON form back into captures. Keys may come in any order. */
#include "input/forms.h"

#include "base/text.h"
#include "capture/json_form.h"
#include "capture/pack.h"
#include "json/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct converter {
    struct swl_json_in *in;
    struct swl_spool *spool;
    struct swl_error *error;
    SWL_ARRAY(uint8_t) packed;
    SWL_ARRAY(struct swl_fact) facts;
    /* Nothing may follow a final chunk, so it waits for the end of its part. */
    json_t *end;
    struct swl_host_time end_time;
};

static bool make_room(struct converter *converter, bool made)
{
    if (!made)
        swl_json_check(converter->in, swl_fail_memory(converter->error));
    return made;
}

static bool require(struct swl_json_in *in, uint32_t seen, const char *const *keys, unsigned key)
{
    if (!(seen >> key & 1))
        swl_json_fail(in, SWL_ERROR_FORMAT, "\"%s\" is missing", keys[key]);
    return !swl_json_status(in);
}

static uint64_t read_word(struct swl_json_in *in, const char *const *words, const char *what)
{
    const char *word = swl_json_string(in, what);
    int index = swl_word_index(words, word);
    if (index < 0)
        swl_json_fail(in, SWL_ERROR_FORMAT,
                      "there is no %s \"%.*s\"; correct it, or upgrade Swimlane", what,
                      swl_text_fit(word, 40), word);
    return index < 0 ? 0 : (uint64_t)index;
}

static uint64_t read_entry_member(struct swl_json_in *in, enum swl_entry_key key)
{
    const char *what = swl_entry_key_words[key];
    switch (swl_entry_key_types[key]) {
    case SWL_FIELD_CHOICE:
        return read_word(in, swl_entry_kind_words, what);
    case SWL_FIELD_LENGTH:
    case SWL_FIELD_TIME:
        return (uint64_t)swl_json_signed(in, what);
    default:
        return swl_json_unsigned(in, what);
    }
}

static bool read_entry(struct swl_json_in *in, struct swl_entry *entry)
{
    const char *const *words = swl_entry_key_words;
    uint64_t members[SWL_ENTRY_KEYS] = { 0 };
    uint32_t seen = 0;
    if (swl_json_object(in, "an entry"))
        for (int key; (key = swl_json_known_key(in, words, &seen)) >= 0;)
            members[key] = read_entry_member(in, (enum swl_entry_key)key);
    *entry = (struct swl_entry){
        .kind = (enum swl_entry_kind)members[SWL_KEY_KIND],
        .name = (uint16_t)members[SWL_KEY_NAME],
        .has_task = seen >> SWL_KEY_TASK & 1,
        .ticks = members[SWL_KEY_TICKS],
        .task = members[SWL_KEY_TASK],
    };
    require(in, seen, words, SWL_KEY_KIND);
    if (swl_entry_is_named(entry->kind) && require(in, seen, words, SWL_KEY_NAME) &&
        members[SWL_KEY_NAME] > UINT16_MAX)
        swl_json_fail(in, SWL_ERROR_LIMIT, "\"name\" is beyond the limit of %d", UINT16_MAX);
    if (swl_entry_is_stamped(entry->kind))
        require(in, seen, words, SWL_KEY_TICKS);
    for (unsigned i = 0; i < swl_entry_values(entry->kind); i++) {
        require(in, seen, words, swl_entry_value_keys[entry->kind][i]);
        entry->values[i] = members[swl_entry_value_keys[entry->kind][i]];
    }
    return !swl_json_status(in);
}

static void read_entries(struct converter *converter)
{
    struct swl_packing packing = { 0 };
    struct swl_entry entry;
    converter->packed.count = 0;
    while (swl_json_item(converter->in) && read_entry(converter->in, &entry) &&
           make_room(converter, swl_array_reserve(&converter->packed,
                                                  converter->packed.count + SWL_ENTRY_BYTES))) {
        uint8_t *start = converter->packed.items;
        converter->packed.count =
            (size_t)(swl_pack(&packing, start + converter->packed.count, &entry) - start);
        if (converter->packed.count > SWL_MAX_CHUNK_BYTES)
            swl_json_fail(converter->in, SWL_ERROR_LIMIT,
                          "a chunk is beyond the limit of %u bytes when packed; split it",
                          SWL_MAX_CHUNK_BYTES);
    }
}

static bool read_fact(struct swl_json_in *in, struct swl_fact *fact)
{
    enum {
        TICKS,
        AFTER,
        BY,
        SOURCE
    };
    static const char *const keys[] = { "ticks", "after_ns", "by_ns", "source", NULL };
    *fact = (struct swl_fact){ .after = { SWL_HOST_NEVER }, .by = { SWL_HOST_FOREVER } };
    uint32_t seen = 0;
    bool entered = swl_json_object(in, "a fact");
    for (int key; entered && (key = swl_json_known_key(in, keys, &seen)) >= 0;) {
        if (key == TICKS)
            fact->at.ticks = swl_json_unsigned(in, keys[key]);
        else if (key == SOURCE)
            fact->source = (enum swl_fact_source)read_word(in, swl_fact_source_words, keys[key]);
        else
            (key == AFTER ? &fact->after : &fact->by)->ns = swl_json_signed(in, keys[key]);
    }
    return require(in, seen, keys, TICKS) && require(in, seen, keys, SOURCE);
}

static void read_facts(struct converter *converter)
{
    struct swl_fact fact;
    converter->facts.count = 0;
    while (swl_json_item(converter->in) && read_fact(converter->in, &fact) &&
           make_room(converter, swl_array_reserve(&converter->facts, converter->facts.count + 1))) {
        converter->facts.items[converter->facts.count++] = fact;
        if (converter->facts.count > SWL_MAX_CHUNK_FACTS)
            swl_json_fail(converter->in, SWL_ERROR_LIMIT,
                          "a chunk is beyond the limit of %u facts; split it", SWL_MAX_CHUNK_FACTS);
    }
}

static int write_markers(struct converter *converter, const json_t *members)
{
    struct swl_markers_header header = { 0 };
    int rc = swl_fields_read(members, swl_markers_header_fields, &header, NULL, converter->error);
    return rc < 0 ? rc
                  : swl_writer_markers(converter->spool->writer, &header, converter->packed.items,
                                       converter->packed.count, converter->error);
}

static int write_facts(struct converter *converter, const json_t *members)
{
    struct swl_facts_header header = { .count = (uint32_t)converter->facts.count };
    int rc = swl_fields_read(members, swl_facts_header_fields, &header, NULL, converter->error);
    return rc < 0 ? rc
                  : swl_writer_facts(converter->spool->writer, &header, converter->facts.items,
                                     converter->error);
}

static int write_record(struct converter *converter, json_t *record, bool is_final,
                        struct swl_host_time written)
{
    struct swl_meta meta;
    int rc = swl_meta_parse(record, NULL, &meta, converter->error);
    if (rc < 0)
        return rc;
    if (is_final || meta.kind == SWL_META_CAPTURE) {
        json_decref(converter->end);
        converter->end = is_final ? json_incref(record) : NULL;
        converter->end_time = written;
    }
    return is_final
               ? 0
               : swl_writer_meta(converter->spool->writer, json_incref(record), converter->error);
}

struct envelope {
    const char *type;
    struct swl_host_time written;
    bool must_understand;
};

/* The exporter writes no such chunk, so it may be a known one whose type was mangled. */
static int skip_chunk(struct converter *converter, const struct envelope *envelope, bool has_data)
{
    int shown = swl_text_fit(envelope->type, 40);
    char text[256];
    if (envelope->must_understand)
        return swl_fail(converter->error, SWL_ERROR_FORMAT,
                        "it cannot be read without its chunks of type \"%.*s\", which this "
                        "program does not know; upgrade Swimlane",
                        shown, envelope->type);
    if (!has_data)
        return 0;
    snprintf(text, sizeof text,
             "a chunk of the unknown type \"%.*s\" is left out; correct the type, or upgrade "
             "Swimlane",
             shown, envelope->type);
    return swl_writer_meta(converter->spool->writer, swl_text_meta_json(SWL_META_DAMAGE, text),
                           converter->error);
}

static int write_chunk(struct converter *converter, const json_t *members)
{
    static const struct swl_field fields[] = {
        SWL_FIELD("type", envelope, type, SWL_FIELD_TEXT, .required = true),
        SWL_FIELD("written_ns", envelope, written.ns, SWL_FIELD_TIME),
        SWL_FIELD("must_understand", envelope, must_understand, SWL_FIELD_BOOL),
        { 0 },
    };
    struct envelope envelope;
    int rc = swl_fields_read(members, fields, &envelope, NULL, converter->error);
    if (rc < 0)
        return rc;
    swl_writer_set_time(converter->spool->writer, envelope.written);
    int type = swl_word_index(swl_chunk_type_words, envelope.type);
    const char *rows = type == SWL_CHUNK_MARKERS ? "entries"
                       : type == SWL_CHUNK_FACTS ? "facts"
                                                 : NULL;
    if (rows && !json_object_get(members, rows))
        return swl_fail(converter->error, SWL_ERROR_FORMAT, "\"%s\" is missing", rows);
    switch (type) {
    case SWL_CHUNK_META:
    case SWL_CHUNK_END:
        return write_record(converter, json_object_get(members, "record"), type == SWL_CHUNK_END,
                            envelope.written);
    case SWL_CHUNK_MARKERS:
        return write_markers(converter, members);
    case SWL_CHUNK_FACTS:
        return write_facts(converter, members);
    case SWL_CHUNK_PULSE:
        return swl_writer_pulse(converter->spool->writer, converter->error);
    default:
        return skip_chunk(converter, &envelope,
                          json_object_get(members, "entries") ||
                              json_object_get(members, "facts") ||
                              json_object_get(members, "record"));
    }
}

/* Rows are packed as they come, and leave only their key among the members. */
static void read_rows(struct converter *converter, json_t *members, const char *key,
                      void (*read)(struct converter *))
{
    if (json_object_get(members, key))
        swl_json_fail_repeated(converter->in, key);
    if (swl_json_list(converter->in, key) &&
        make_room(converter, json_object_set_new(members, key, json_true()) == 0))
        read(converter);
}

static void read_chunk(struct converter *converter)
{
    struct swl_json_in *in = converter->in;
    json_t *members = json_object();
    bool entered = make_room(converter, members) && swl_json_object(in, "a chunk");
    swl_json_begin_members(in);
    for (const char *key; entered && (key = swl_json_key(in));) {
        if (!strcmp(key, "entries"))
            read_rows(converter, members, "entries", read_entries);
        else if (!strcmp(key, "facts"))
            read_rows(converter, members, "facts", read_facts);
        else
            swl_json_member(in, members, key);
    }
    if (!swl_json_status(in))
        swl_json_check(in, write_chunk(converter, members));
    json_decref(members);
}

static int finish_capture(struct converter *converter)
{
    json_t *end = converter->end;
    converter->end = NULL;
    swl_writer_set_time(converter->spool->writer, converter->end_time);
    int rc = end ? swl_writer_end(converter->spool->writer, end, converter->error) : 0;
    return rc < 0 ? rc : swl_spool_finish(converter->spool, converter->error);
}

static void read_capture(struct converter *converter)
{
    static const char *const keys[] = { "chunks", NULL };
    struct swl_json_in *in = converter->in;
    uint32_t seen = 0;
    bool entered = swl_json_object(in, "a capture") &&
                   swl_json_check(in, swl_spool_begin(converter->spool, converter->error));
    while (entered && swl_json_known_key(in, keys, &seen) >= 0)
        if (swl_json_list(in, keys[0]))
            while (swl_json_item(in))
                read_chunk(converter);
    if (require(in, seen, keys, 0))
        swl_json_check(in, finish_capture(converter));
}

static void read_captures(struct converter *converter)
{
    for (size_t count = 0; swl_json_item(converter->in); count++) {
        if (count == SWL_MAX_RANKS)
            swl_json_fail(converter->in, SWL_ERROR_LIMIT, "it is beyond the limit of %d captures",
                          SWL_MAX_RANKS);
        read_capture(converter);
    }
}

static void read_document(struct converter *converter)
{
    enum {
        VERSION,
        CAPTURES
    };
    static const char *const keys[] = { "version", "captures", NULL };
    struct swl_json_in *in = converter->in;
    uint32_t seen = 0;
    bool entered = swl_json_object(in, "the document");
    for (int key; entered && (key = swl_json_known_key(in, keys, &seen)) >= 0;) {
        uint64_t version = key == VERSION ? swl_json_unsigned(in, keys[key]) : SWL_CAPTURE_VERSION;
        if (version != SWL_CAPTURE_VERSION)
            swl_json_fail(
                in, SWL_ERROR_FORMAT,
                "it is in version %" PRIu64
                " of the capture format, and this program reads version %u; upgrade Swimlane",
                version, SWL_CAPTURE_VERSION);
        if (key == CAPTURES && swl_json_list(in, keys[key]))
            read_captures(converter);
    }
    require(in, seen, keys, VERSION);
    if (!converter->spool->made.count)
        swl_json_fail(in, SWL_ERROR_FORMAT, "\"captures\" is missing or empty");
}

int swl_import_json_form(int fd, const char *path, struct swl_spool *spool, struct swl_error *error)
{
    struct converter converter = { .spool = spool, .error = error };
    int rc = swl_json_open(fd, path, &converter.in, error);
    if (rc < 0)
        return rc;
    read_document(&converter);
    json_decref(converter.end);
    free(converter.packed.items);
    free(converter.facts.items);
    return swl_json_finish(converter.in);
}
