#include "trigger/backlog.h"

#include "capture/pack.h"

#include <stdio.h>
#include <stdlib.h>

struct swl_backlog_chunk {
    struct swl_backlog_chunk *newer;
    struct swl_host_time written;
    size_t bytes;
    bool has_markers;
    union {
        struct swl_markers_header markers;
        struct swl_facts_header facts;
    };
    _Alignas(struct swl_fact) uint8_t payload[];
};

static int number_of(const json_t *record, const char *key)
{
    return (int)json_integer_value(json_object_get(record, key));
}

bool swl_backlog_add_record(struct swl_backlog *backlog, json_t *record)
{
    const char *kind = json_string_value(json_object_get(record, "kind"));
    const char *text = json_string_value(json_object_get(record, "text"));
    char subject[160];
    if (!strcmp(kind, "capture")) {
        json_decref(backlog->capture);
        return (backlog->capture = json_copy(record));
    }
    snprintf(subject, sizeof subject, "%s %d %d %d %d %d %d %.64s", kind,
             number_of(record, "device"), number_of(record, "lane"), number_of(record, "epoch"),
             number_of(record, "table"), number_of(record, "first_epoch"),
             number_of(record, "first_name"), text ? text : "");
    return (backlog->records || (backlog->records = json_object())) &&
           json_object_set_nocheck(backlog->records, subject, record) == 0;
}

static void forget_oldest(struct swl_backlog *backlog)
{
    struct swl_backlog_chunk *chunk = backlog->oldest;
    if (!(backlog->oldest = chunk->newer))
        backlog->newest = NULL;
    backlog->bytes -= sizeof *chunk + chunk->bytes;
    backlog->forgotten = chunk->written;
    free(chunk);
}

static struct swl_backlog_chunk *add_chunk(struct swl_backlog *backlog, struct swl_host_time now,
                                           const void *payload, size_t bytes)
{
    while (backlog->oldest && backlog->bytes + bytes > SWL_BACKLOG_BYTES)
        forget_oldest(backlog);
    struct swl_backlog_chunk *chunk = malloc(sizeof *chunk + bytes + SWL_ENTRY_BYTES);
    if (!chunk)
        return NULL;
    *chunk = (struct swl_backlog_chunk){ .written = now, .bytes = bytes };
    memcpy(chunk->payload, payload, bytes);
    memset(chunk->payload + bytes, 0, SWL_ENTRY_BYTES);
    *(backlog->newest ? &backlog->newest->newer : &backlog->oldest) = chunk;
    backlog->bytes += sizeof *chunk + bytes;
    return backlog->newest = chunk;
}

bool swl_backlog_add_facts(struct swl_backlog *backlog, struct swl_host_time now,
                           const struct swl_facts_header *header, const struct swl_fact *facts)
{
    struct swl_backlog_chunk *chunk = add_chunk(backlog, now, facts, header->count * sizeof *facts);
    if (chunk)
        chunk->facts = *header;
    return chunk;
}

bool swl_backlog_add_markers(struct swl_backlog *backlog, struct swl_host_time now,
                             const struct swl_markers_header *header, const uint8_t *packed,
                             size_t bytes, const uint8_t **copy)
{
    struct swl_backlog_chunk *chunk = add_chunk(backlog, now, packed, bytes);
    if (!chunk)
        return false;
    chunk->has_markers = true;
    chunk->markers = *header;
    *copy = chunk->payload;
    return true;
}

void swl_backlog_forget(struct swl_backlog *backlog, struct swl_host_time before)
{
    while (backlog->oldest && backlog->oldest->written.ns < before.ns)
        forget_oldest(backlog);
}

int swl_backlog_write(const struct swl_backlog *backlog, struct swl_host_time from,
                      struct swl_writer *writer, struct swl_error *error)
{
    int rc = 0;
    for (void *at = json_object_iter(backlog->records); rc == 0 && at;
         at = json_object_iter_next(backlog->records, at))
        rc = swl_writer_meta(writer, json_incref(json_object_iter_value(at)), error);
    for (const struct swl_backlog_chunk *chunk = backlog->oldest; rc == 0 && chunk;
         chunk = chunk->newer) {
        swl_writer_set_time(writer, chunk->written);
        if (!chunk->has_markers)
            rc = swl_writer_facts(writer, &chunk->facts, (const void *)chunk->payload, error);
        else if (chunk->written.ns >= from.ns)
            rc = swl_writer_markers(writer, &chunk->markers, chunk->payload, chunk->bytes, error);
    }
    return rc;
}

void swl_backlog_free(struct swl_backlog *backlog)
{
    while (backlog->oldest)
        forget_oldest(backlog);
    json_decref(backlog->capture);
    json_decref(backlog->records);
}
