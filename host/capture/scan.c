#include "capture/scan.h"

#include "base/array.h"
#include "base/map.h"
#include "capture/bundle.h"
#include "json/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct scanner {
    const struct swl_scan *scan;
    const struct swl_part *parts;
    size_t part, part_count;
    struct swl_reader *reader;
    struct swl_error *error;
};

/* What the checkpoints locate, gathered from the last one backwards. */
struct trail {
    SWL_ARRAY(uint64_t) offsets;
    struct swl_map lanes; /* device and lane to the place of its first chunk so far */
};

static int report(const struct scanner *scanner, const struct swl_damage *damage)
{
    bool is_last = scanner->part + 1 == scanner->part_count;
    if ((!damage->bytes && !damage->chunks) || (damage->cut && is_last))
        return 0;
    char part[32] = "", chunks[48] = "", sentence[256];
    if (scanner->part_count > 1)
        snprintf(part, sizeof part, " of part %" PRIu32, scanner->parts[scanner->part].number);
    if (damage->chunks)
        snprintf(chunks, sizeof chunks, ", and %" PRIu32 " %s missing", damage->chunks,
                 damage->chunks == 1 ? "chunk is" : "chunks are");
    snprintf(sentence, sizeof sentence,
             "%" PRIu64 " bytes from byte %" PRIu64
             "%s are %s%s; all else is read. If the file was copied, copy it again",
             damage->bytes, damage->offset, part,
             damage->cut ? "a chunk that is cut short" : "damaged", chunks);
    return scanner->scan->damage(scanner->scan->context, sentence);
}

static int deliver(const struct scanner *scanner, const struct swl_chunk *chunk)
{
    const struct swl_scan *scan = scanner->scan;
    unsigned type = chunk->header.type;
    if (type == SWL_CHUNK_MARKERS && !scan->loads_markers)
        return scan->chunk(scan->context, scanner->part, chunk, NULL, NULL);
    struct swl_payload payload;
    int rc = swl_reader_load(scanner->reader, chunk, &payload, scanner->error);
    if (rc <= 0)
        return rc < 0 ? rc : SWL_SCAN_MALFORMED;
    json_t *record = NULL;
    if (type == SWL_CHUNK_META || type == SWL_CHUNK_END) {
        rc =
            swl_json_parse(payload.at, (size_t)(payload.end - payload.at), &record, scanner->error);
        if (!record)
            return rc < 0 ? rc : SWL_SCAN_MALFORMED;
    }
    rc = scan->chunk(scan->context, scanner->part, chunk, &payload, record);
    json_decref(record);
    return rc;
}

/* Returns 1, or 0 at the end. */
static int step(const struct scanner *scanner)
{
    struct swl_chunk chunk;
    int found = swl_reader_next(scanner->reader, &chunk, scanner->error);
    int rc = found < 0 ? found : report(scanner, &chunk.skipped);
    if (rc < 0 || !found)
        return rc;
    if ((rc = deliver(scanner, &chunk)) == SWL_SCAN_MALFORMED) {
        struct swl_damage damage = { chunk.offset, sizeof chunk.header + chunk.header.payload_bytes,
                                     1, false };
        rc = report(scanner, &damage);
    }
    return rc < 0 ? rc : 1;
}

static bool add_offset(struct trail *trail, uint64_t offset)
{
    uint64_t *place = swl_array_push(&trail->offsets);
    if (place)
        *place = offset;
    return place;
}

/* A lane's item is met first for its last chunk, and last for its first. */
static bool add_item(struct trail *trail, const struct swl_checkpoint_item *item)
{
    if (item->device == SWL_NO_DEVICE)
        return add_offset(trail, item->offset);
    uint32_t first = swl_map_get(&trail->lanes, item->device, item->lane);
    if (first != SWL_MAP_NONE) {
        trail->offsets.items[first] = item->offset;
        return true;
    }
    return add_offset(trail, item->offset) &&
           swl_map_put(&trail->lanes, item->device, item->lane, (uint32_t)trail->offsets.count) &&
           add_offset(trail, item->offset);
}

/* Returns 1, or 0 if the checkpoint at `offset` is not sound. */
static int add_items(struct trail *trail, const uint8_t *start, size_t bytes, uint64_t offset,
                     struct swl_checkpoint_header *header, struct swl_error *error)
{
    struct swl_checkpoint_item item;
    if (bytes < sizeof *header || bytes % sizeof item)
        return 0;
    memcpy(header, start, sizeof *header);
    for (const uint8_t *end = start + bytes; end > start + sizeof *header; end -= sizeof item) {
        memcpy(&item, end - sizeof item, sizeof item);
        if (item.offset <= header->previous || item.offset >= offset)
            return 0;
        if (!add_item(trail, &item))
            return swl_fail_memory(error);
    }
    return header->offset == offset && header->previous < offset;
}

/* Takes in the reader's next chunk. Returns 1, or 0 if that is no sound checkpoint. */
static int read_checkpoint(const struct scanner *scanner, struct trail *trail,
                           struct swl_checkpoint_header *header)
{
    struct swl_chunk chunk;
    struct swl_payload payload;
    int rc = swl_reader_next(scanner->reader, &chunk, scanner->error);
    if (rc <= 0 || chunk.skipped.bytes || chunk.header.type != SWL_CHUNK_CHECKPOINT)
        return SWL_MIN(rc, 0);
    if ((rc = swl_reader_load(scanner->reader, &chunk, &payload, scanner->error)) <= 0)
        return rc;
    size_t bytes = (size_t)(payload.end - payload.at), count;
    if (!(chunk.header.flags & SWL_CHUNK_DEFLATED))
        return add_items(trail, payload.at, bytes, chunk.offset, header, scanner->error);
    struct swl_checkpoint_item *items = swl_checkpoint_inflate(payload.at, bytes, &count);
    rc = items ? add_items(trail, (const uint8_t *)items, count * sizeof *items, chunk.offset,
                           header, scanner->error)
               : 0;
    free(items);
    return rc;
}

/* Returns 1, or 0 if the chain of checkpoints is not whole. */
static int follow_checkpoints(const struct scanner *scanner, struct trail *trail, uint64_t *last)
{
    int rc = swl_reader_seek_checkpoint(scanner->reader, scanner->error);
    struct swl_checkpoint_header header;
    while (rc > 0 && (rc = read_checkpoint(scanner, trail, &header)) > 0) {
        *last = SWL_MAX(*last, header.offset);
        if (!header.previous)
            break;
        swl_reader_seek(scanner->reader, header.previous);
    }
    return rc;
}

static int compare_offsets(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Leaves the reader at the last checkpoint, or at the start if they are of no use. */
static int visit_located(const struct scanner *scanner)
{
    struct trail trail = { 0 };
    uint64_t last = 0;
    int rc = follow_checkpoints(scanner, &trail, &last);
    if (rc <= 0)
        last = trail.offsets.count = 0;
    if (trail.offsets.count)
        qsort(trail.offsets.items, trail.offsets.count, sizeof last, compare_offsets);
    /* Past damage a step runs on to a later chunk, which must not come twice. */
    uint64_t passed = 0;
    for (size_t i = 0; i < trail.offsets.count && rc >= 0; i++) {
        if (trail.offsets.items[i] < passed)
            continue;
        swl_reader_seek(scanner->reader, trail.offsets.items[i]);
        rc = step(scanner);
        passed = swl_reader_offset(scanner->reader);
    }
    swl_reader_seek(scanner->reader, SWL_MAX(last, passed));
    swl_map_free(&trail.lanes);
    free(trail.offsets.items);
    return rc;
}

static int scan_part(const struct scanner *scanner)
{
    int rc = scanner->scan->quick ? visit_located(scanner) : 0;
    while (rc >= 0 && (rc = step(scanner)) > 0)
        continue;
    return rc;
}

int swl_scan(const struct swl_part *parts, size_t part_count, const struct swl_scan *scan,
             struct swl_error *error)
{
    struct scanner scanner = { scan, parts, 0, part_count, NULL, error };
    for (; scanner.part < part_count; scanner.part++) {
        int rc = swl_reader_open(&parts[scanner.part], &scanner.reader, error);
        if (rc < 0)
            return rc;
        if (swl_reader_is_gone(scanner.reader) && scanner.part + 1 == part_count)
            rc = swl_fail(
                error, SWL_ERROR_SYSTEM,
                "%s: it was deleted or replaced while it was read; try again, or read a copy",
                parts[scanner.part].path);
        else
            rc = scan_part(&scanner);
        swl_reader_close(scanner.reader);
        if (rc < 0)
            return rc;
    }
    return 0;
}
