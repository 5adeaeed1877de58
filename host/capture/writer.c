#include "capture/writer.h"

#include "base/array.h"
#include "base/map.h"
#include "capture/bundle.h"
#include "capture/checksum.h"
#include "capture/facts.h"
#include "json/value.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/uio.h>

/* A bigger payload goes straight to the file, which saves copying it. */
#define DIRECT_BYTES (16u << 10)
#define BUFFER_BYTES (64u << 10)

/* Escaped as JSON, text grows sixfold at worst; a record of names still keeps to its limit. */
#define NAMES_RUN_BYTES (32u << 10)
#define NAME_OVERHEAD_BYTES 8

struct swl_writer {
    pthread_mutex_t lock;
    int fd;
    char *name;
    struct swl_error failure; /* the first */
    struct swl_host_time now;
    uint32_t sequence;
    uint64_t bytes;
    SWL_ARRAY(uint8_t) buffer;
    struct swl_tap *tap;
    bool bundling;
    struct swl_bundler bundler; /* to be written at `bytes` */

    uint64_t checkpoint; /* the latest one's offset, or 0 */
    SWL_ARRAY(struct swl_checkpoint_item) items;
    /* Device and lane to the item of its latest chunk. A lane's first item is never replaced. */
    struct swl_map latest;
};

#define NO_LATEST (SWL_MAP_NONE - 1)

static int outcome(const struct swl_writer *writer, struct swl_error *error)
{
    if (writer->failure.code)
        *error = writer->failure;
    return writer->failure.code;
}

static void run_out_of_memory(struct swl_writer *writer)
{
    if (!writer->failure.code)
        (void)swl_fail_memory(&writer->failure);
}

static const char *remedy(int cause)
{
    return cause == EFBIG   ? "raise `ulimit -f`, or bound the capture with --keep"
           : cause == EPIPE ? "keep its reader running"
                            : "make room there, choose another place, or bound it with --keep";
}

/* Writes the buffer, and then `more`. */
static void write_out(struct swl_writer *writer, const void *more, size_t more_bytes)
{
    struct iovec pieces[] = { { writer->buffer.items, writer->buffer.count },
                              { (void *)more, more_bytes } };
    while (!writer->failure.code && pieces[0].iov_len + pieces[1].iov_len) {
        ssize_t result = writev(writer->fd, pieces, SWL_COUNT(pieces));
        if (result < 0 && errno != EINTR)
            swl_error_set(&writer->failure, SWL_ERROR_SYSTEM,
                          "%s: cannot write the capture: %s; %s", writer->name, strerror(errno),
                          remedy(errno));
        for (struct iovec *piece = pieces; piece < pieces + 2 && result > 0; piece++) {
            size_t done = SWL_MIN((size_t)result, piece->iov_len);
            if (done)
                *piece = (struct iovec){ (char *)piece->iov_base + done, piece->iov_len - done };
            result -= (ssize_t)done;
        }
    }
    writer->buffer.count = 0;
}

static void put(struct swl_writer *writer, const void *bytes, size_t count)
{
    writer->bytes += count;
    if (count >= DIRECT_BYTES || writer->buffer.count + count > BUFFER_BYTES) {
        write_out(writer, bytes, count);
    } else if (!swl_array_reserve(&writer->buffer, writer->buffer.count + count)) {
        run_out_of_memory(writer);
    } else if (count) {
        memcpy(writer->buffer.items + writer->buffer.count, bytes, count);
        writer->buffer.count += count;
    }
}

/* `markers` is NULL for the other types. */
static void put_whole(struct swl_writer *writer, unsigned type, unsigned flags,
                      const struct swl_markers_header *markers, const void *payload, size_t bytes)
{
    struct swl_chunk_header header = { SWL_CHUNK_SYNC, (uint16_t)type, .flags = (uint16_t)flags };
    size_t prefix_bytes = swl_chunk_prefix_bytes(&header);
    size_t most = swl_chunk_most_bytes(type) - prefix_bytes;
    if (bytes > most && !writer->failure.code)
        swl_error_set(
            &writer->failure, SWL_ERROR_LIMIT,
            "%s: a chunk of %zu bytes is beyond the limit of %zu; use shorter names and labels",
            writer->name, bytes, most);
    if (writer->failure.code)
        return;
    const void *prefix = markers ? (const void *)markers : "";
    header.payload_bytes = (uint32_t)(prefix_bytes + bytes);
    header.sequence = writer->sequence++;
    header.written_ns = writer->now.ns;
    header.payload_check = swl_checksum(payload, bytes);
    header.header_check = swl_chunk_header_checksum(&header, prefix);
    put(writer, &header, sizeof header);
    put(writer, prefix, prefix_bytes);
    put(writer, payload, bytes);
}

/* Takes over `payload`, of which NULL counts as out of memory. */
static void put_deflated(struct swl_writer *writer, unsigned type, unsigned flags, uint8_t *payload,
                         size_t bytes)
{
    if (payload)
        put_whole(writer, type, flags, NULL, payload, bytes);
    else
        run_out_of_memory(writer);
    free(payload);
}

static void close_bundle(struct swl_writer *writer)
{
    size_t bytes = 0;
    if (!writer->bundler.count)
        return;
    uint8_t *payload = swl_bundler_close(&writer->bundler, &bytes);
    put_deflated(writer, SWL_CHUNK_BUNDLE, SWL_CHUNK_MUST_UNDERSTAND, payload, bytes);
}

/* Says whether the next chunk goes into a bundle, and settles its offset. */
static bool make_way(struct swl_writer *writer, bool of_a_lane, size_t bytes)
{
    bool bundled = writer->bundling && of_a_lane && bytes <= SWL_BUNDLED_PAYLOAD_BYTES;
    if (!bundled || !swl_bundler_has_room(&writer->bundler))
        close_bundle(writer);
    return bundled;
}

static uint64_t next_offset(const struct swl_writer *writer)
{
    return writer->bytes + writer->bundler.count;
}

static void put_chunk(struct swl_writer *writer, enum swl_chunk_type type, bool bundled,
                      const struct swl_markers_header *markers, const void *payload, size_t bytes)
{
    if (bundled)
        swl_bundler_add(&writer->bundler,
                        &(struct swl_bundled){ type, (uint32_t)bytes, writer->now.ns,
                                               markers ? *markers : writer->bundler.last.markers },
                        payload);
    else
        put_whole(writer, type, 0, markers, payload, bytes);
}

/* The first item's place is kept for the checkpoint's header, which is as large. */
static void put_checkpoint(struct swl_writer *writer)
{
    close_bundle(writer);
    struct swl_checkpoint_header header = { writer->bytes, writer->checkpoint };
    struct swl_checkpoint_item *items = writer->items.items;
    size_t bytes = writer->items.count * sizeof *items;
    _Static_assert(sizeof header == sizeof *items, "they share a place");
    memcpy(items, &header, sizeof header);
    if (writer->bundling) {
        uint8_t *payload = swl_checkpoint_deflate(items, writer->items.count, &bytes);
        put_deflated(writer, SWL_CHUNK_CHECKPOINT, SWL_CHUNK_DEFLATED, payload, bytes);
    } else {
        put_whole(writer, SWL_CHUNK_CHECKPOINT, 0, NULL, items, bytes);
    }
    writer->checkpoint = header.offset;
    writer->items.count = 1;
    swl_map_free(&writer->latest);
}

static int finish_chunk(struct swl_writer *writer, struct swl_error *error)
{
    if (writer->bytes - writer->checkpoint >= SWL_CHECKPOINT_EVERY_BYTES ||
        writer->items.count >= SWL_MAX_CHUNK_BYTES / sizeof *writer->items.items)
        put_checkpoint(writer);
    return outcome(writer, error);
}

/* For the chunk that is about to be written. */
static void add_item(struct swl_writer *writer, uint32_t device, uint32_t lane)
{
    struct swl_checkpoint_item *item = swl_array_push(&writer->items);
    if (item)
        *item = (struct swl_checkpoint_item){ next_offset(writer), device, lane };
    else
        run_out_of_memory(writer);
}

static void index_lane(struct swl_writer *writer, uint32_t device, uint32_t lane)
{
    uint32_t latest = swl_map_get(&writer->latest, device, lane);
    if (latest < writer->items.count) {
        writer->items.items[latest].offset = next_offset(writer);
        return;
    }
    if (!swl_map_put(&writer->latest, device, lane,
                     latest == SWL_MAP_NONE ? NO_LATEST : (uint32_t)writer->items.count))
        run_out_of_memory(writer);
    add_item(writer, device, lane);
}

int swl_writer_open(int fd, const char *name, struct swl_writer **out, struct swl_error *error)
{
    struct swl_writer *writer = calloc(1, sizeof *writer);
    if (!writer || !(writer->name = strdup(name)) || !swl_array_reserve(&writer->items, 1) ||
        !swl_array_reserve(&writer->buffer, BUFFER_BYTES)) {
        swl_writer_close(writer);
        return swl_fail_memory(error);
    }
    pthread_mutex_init(&writer->lock, NULL);
    writer->fd = fd;
    writer->items.count = 1;
    struct swl_file_header header = { .version = SWL_CAPTURE_VERSION };
    memcpy(header.magic, SWL_CAPTURE_MAGIC, sizeof header.magic);
    header.check = swl_file_header_checksum(&header);
    put(writer, &header, sizeof header);
    *out = writer;
    return 0;
}

void swl_writer_set_time(struct swl_writer *writer, struct swl_host_time now)
{
    writer->now = now;
}

void swl_writer_tap(struct swl_writer *writer, struct swl_tap *tap)
{
    writer->tap = tap;
}

void swl_writer_bundle(struct swl_writer *writer)
{
    writer->bundling = true;
}

static void put_record(struct swl_writer *writer, enum swl_chunk_type type, json_t *object)
{
    const char *kind = json_string_value(json_object_get(object, "kind"));
    bool of_a_lane = kind && !strcmp(kind, "lane");
    char *text = swl_json_format(object, SWL_JSON_STORED);
    if (!text) {
        run_out_of_memory(writer);
        return;
    }
    bool bundled = make_way(writer, of_a_lane, strlen(text));
    if (type == SWL_CHUNK_META)
        add_item(writer, SWL_NO_DEVICE, 0);
    put_chunk(writer, type, bundled, NULL, text, strlen(text));
    free(text);
}

int swl_writer_meta(struct swl_writer *writer, json_t *object, struct swl_error *error)
{
    if (writer->tap && object)
        writer->tap->record(writer->tap, writer->now, object);
    put_record(writer, SWL_CHUNK_META, object);
    return finish_chunk(writer, error);
}

int swl_writer_names(struct swl_writer *writer, const struct swl_names_meta *names,
                     struct swl_error *error)
{
    struct swl_names_meta run = *names;
    for (uint32_t left = names->name_count;;) {
        size_t bytes = 0;
        for (run.name_count = 0; run.name_count < left && bytes < NAMES_RUN_BYTES; run.name_count++)
            bytes += strlen(run.names[run.name_count].text) + NAME_OVERHEAD_BYTES;
        int rc = swl_writer_meta(writer, swl_names_meta_json(&run), error);
        if (rc < 0 || !(left -= run.name_count))
            return rc;
        run.first_name += run.name_count;
        run.names += run.name_count;
    }
}

int swl_writer_end(struct swl_writer *writer, json_t *object, struct swl_error *error)
{
    put_checkpoint(writer);
    put_record(writer, SWL_CHUNK_END, object);
    return swl_writer_flush(writer, error);
}

static int put_markers(struct swl_writer *writer, const struct swl_markers_header *header,
                       const uint8_t *packed, size_t bytes, struct swl_error *error)
{
    if (writer->tap) {
        writer->tap->markers(writer->tap, writer->now, header, packed, bytes);
        if (writer->tap->muted)
            return outcome(writer, error);
    }
    bool bundled = make_way(writer, true, bytes);
    index_lane(writer, header->device, header->lane);
    put_chunk(writer, SWL_CHUNK_MARKERS, bundled, header, packed, bytes);
    return finish_chunk(writer, error);
}

int swl_writer_markers(struct swl_writer *writer, const struct swl_markers_header *header,
                       const uint8_t *packed, size_t bytes, struct swl_error *error)
{
    pthread_mutex_lock(&writer->lock);
    int rc = put_markers(writer, header, packed, bytes, error);
    pthread_mutex_unlock(&writer->lock);
    return rc;
}

static void put_facts(struct swl_writer *writer, const struct swl_facts_header *header,
                      const struct swl_fact *facts)
{
    uint8_t *payload = malloc(sizeof *header + (size_t)header->count * SWL_FACT_BYTES);
    if (!payload) {
        run_out_of_memory(writer);
        return;
    }
    size_t bytes = (size_t)(swl_facts_pack(payload, header, facts) - payload);
    bool bundled = make_way(writer, header->counter, bytes);
    add_item(writer, SWL_NO_DEVICE, 0);
    put_chunk(writer, SWL_CHUNK_FACTS, bundled, NULL, payload, bytes);
    free(payload);
}

int swl_writer_facts(struct swl_writer *writer, const struct swl_facts_header *header,
                     const struct swl_fact *facts, struct swl_error *error)
{
    struct swl_facts_header run = *header;
    int rc = outcome(writer, error);
    if (writer->tap) {
        writer->tap->facts(writer->tap, writer->now, header, facts);
        if (writer->tap->muted)
            return rc;
    }
    for (uint32_t done = 0; done < header->count && rc == 0; done += run.count) {
        run.count = SWL_MIN(header->count - done, SWL_MAX_CHUNK_FACTS);
        put_facts(writer, &run, facts + done);
        rc = finish_chunk(writer, error);
    }
    return rc;
}

int swl_writer_pulse(struct swl_writer *writer, struct swl_error *error)
{
    close_bundle(writer);
    put_whole(writer, SWL_CHUNK_PULSE, 0, NULL, NULL, 0);
    return finish_chunk(writer, error);
}

int swl_writer_flush(struct swl_writer *writer, struct swl_error *error)
{
    close_bundle(writer);
    write_out(writer, NULL, 0);
    return outcome(writer, error);
}

uint64_t swl_writer_bytes(struct swl_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    uint64_t bytes = writer->bytes;
    pthread_mutex_unlock(&writer->lock);
    return bytes;
}

void swl_writer_close(struct swl_writer *writer)
{
    if (!writer)
        return;
    swl_map_free(&writer->latest);
    free(writer->items.items);
    free(writer->buffer.items);
    free(writer->name);
    free(writer);
}
