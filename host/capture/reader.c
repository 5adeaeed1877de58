#include "capture/reader.h"

#include "base/array.h"
#include "capture/bundle.h"
#include "capture/checksum.h"
#include "capture/pack.h"
#include "swl_region.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* One read serves many small chunks, and costs little beside a large one that is hopped. */
#define HOP_BYTES 4096
#define SEARCH_BYTES 65536
#define HEAD_BYTES (sizeof(struct swl_chunk_header) + sizeof(struct swl_markers_header))

/* Whoever goes from lane to lane comes back to the bundles of several flushes in turn. */
#define BUNDLES_HELD 32

struct held_bundle {
    uint64_t offset, end;
    uint32_t sequence;
    struct swl_bundle bundle;
};

struct swl_reader {
    const struct swl_part *part;
    int fd;
    bool owns_fd, gone;
    int read_errno;
    uint64_t bytes, at, fingerprint;
    bool counting, ended;
    uint32_t sequence; /* the next chunk's, if counting */
    uint64_t window_offset;
    size_t window_bytes;
    SWL_ARRAY(uint8_t) payload;
    struct held_bundle *bundles[BUNDLES_HELD], *inside; /* `at` lies in the last, if any */
    unsigned bundles_read;
    bool sought; /* `at` may lie in a bundle */
    uint8_t window[SEARCH_BYTES];
};

/* Returns how much there was. A file that has shrunk ends earlier from then on. */
static size_t read_at(struct swl_reader *reader, uint64_t offset, uint8_t *to, size_t count)
{
    count = offset < reader->bytes ? SWL_MIN(count, reader->bytes - offset) : 0;
    size_t done = 0;
    while (done < count) {
        ssize_t result = pread(reader->fd, to + done, count - done,
                               (off_t)(reader->part->start + offset + done));
        if (result > 0) {
            done += (size_t)result;
        } else if (result == 0 || errno != EINTR) {
            reader->read_errno = result ? errno : 0;
            reader->bytes = offset + done;
            break;
        }
    }
    return done;
}

static size_t held_at(const struct swl_reader *reader, uint64_t offset)
{
    uint64_t into = offset - reader->window_offset;
    return into < reader->window_bytes ? reader->window_bytes - into : 0;
}

/* Points at `offset`, with at least `need` bytes unless the file ends. `ahead` is read if any is.
 */
static const uint8_t *look(struct swl_reader *reader, uint64_t offset, size_t need, size_t ahead,
                           size_t *held)
{
    if (held_at(reader, offset) < need) {
        reader->window_offset = offset;
        reader->window_bytes = read_at(reader, offset, reader->window, ahead);
    }
    *held = held_at(reader, offset);
    return reader->window + (offset - reader->window_offset);
}

static int check_reads(const struct swl_reader *reader, struct swl_error *error)
{
    return reader->read_errno ? swl_fail(error, SWL_ERROR_SYSTEM,
                                         "%s: cannot read it: %s; check the file and its disk",
                                         reader->part->path, strerror(reader->read_errno))
                              : 0;
}

enum head {
    HEAD_INVALID,
    HEAD_CUT,
    HEAD_VALID
};

static enum head parse_head(const uint8_t *bytes, size_t held, struct swl_chunk *chunk)
{
    const uint32_t sync = SWL_CHUNK_SYNC;
    struct swl_chunk_header *header = &chunk->header;
    if (memcmp(bytes, &sync, SWL_MIN(held, sizeof sync)) != 0)
        return HEAD_INVALID;
    if (held < sizeof *header)
        return HEAD_CUT;
    memcpy(header, bytes, sizeof *header);
    size_t prefix_bytes = swl_chunk_prefix_bytes(header);
    if (held < sizeof *header + prefix_bytes)
        return HEAD_CUT;
    memcpy(&chunk->markers, bytes + sizeof *header, prefix_bytes);
    return header->payload_bytes >= prefix_bytes &&
                   header->header_check == swl_chunk_header_checksum(header, &chunk->markers)
               ? HEAD_VALID
               : HEAD_INVALID;
}

static enum head read_head(struct swl_reader *reader, uint64_t offset, struct swl_chunk *chunk)
{
    size_t held;
    const uint8_t *bytes = look(reader, offset, HEAD_BYTES, HOP_BYTES, &held);
    chunk->offset = offset;
    return parse_head(bytes, held, chunk);
}

static uint64_t end_of(const struct swl_chunk *chunk)
{
    return chunk->offset + sizeof chunk->header + chunk->header.payload_bytes;
}

/* Where the next sync word starts, at `offset` or later; else the file's end. */
static uint64_t find_sync(struct swl_reader *reader, uint64_t offset)
{
    const uint32_t sync = SWL_CHUNK_SYNC;
    for (;;) {
        size_t held;
        const uint8_t *bytes = look(reader, offset, sizeof sync, SEARCH_BYTES, &held);
        if (held < sizeof sync)
            return reader->bytes;
        const uint8_t *found = memmem(bytes, held, &sync, sizeof sync);
        if (found)
            return offset + (uint64_t)(found - bytes);
        offset += held - (sizeof sync - 1);
    }
}

static bool is_whole_file_header(const uint8_t *lead, uint64_t bytes,
                                 struct swl_file_header *header)
{
    if (bytes < sizeof *header)
        return false;
    memcpy(header, lead, sizeof *header);
    return !memcmp(header->magic, SWL_CAPTURE_MAGIC, sizeof header->magic) &&
           header->check == swl_file_header_checksum(header);
}

bool swl_starts_capture(const uint8_t *lead, uint64_t bytes)
{
    struct swl_chunk chunk;
    return (bytes && !memcmp(lead, SWL_CAPTURE_MAGIC, SWL_MIN(bytes, strlen(SWL_CAPTURE_MAGIC)))) ||
           (bytes >= SWL_LEAD_BYTES && parse_head(lead + sizeof(struct swl_file_header),
                                                  sizeof chunk.header, &chunk) == HEAD_VALID);
}

/* Takes `fd` as the part's file. False if it is another. */
static bool adopt(struct swl_reader *reader, int fd)
{
    reader->fd = fd;
    reader->bytes = reader->part->bytes;
    reader->window_bytes = read_at(reader, 0, reader->window, HOP_BYTES);
    reader->fingerprint =
        XXH3_64bits(reader->window, SWL_MIN(reader->window_bytes, SWL_LEAD_BYTES));
    return !reader->part->fingerprint || reader->fingerprint == reader->part->fingerprint;
}

static int try_path(struct swl_reader *reader, const char *path, struct swl_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno != ENOENT)
        return swl_fail(error, SWL_ERROR_SYSTEM, "%s: cannot open it: %s", path, strerror(errno));
    reader->owns_fd = fd >= 0 && adopt(reader, fd);
    if (fd >= 0 && !reader->owns_fd)
        close(fd);
    return 0;
}

/* Under --keep the newest part is renamed when the next one starts, and later deleted. */
static int open_by_path(struct swl_reader *reader, struct swl_error *error)
{
    int rc = try_path(reader, reader->part->path, error);
    if (rc < 0 || reader->owns_fd)
        return rc;
    char *renamed = swl_part_path(reader->part->path, reader->part->number);
    rc = renamed ? try_path(reader, renamed, error) : swl_fail_memory(error);
    free(renamed);
    if ((reader->gone = !reader->owns_fd))
        reader->bytes = reader->window_bytes = 0;
    return rc;
}

static int check_file_header(struct swl_reader *reader, struct swl_error *error)
{
    struct swl_file_header header;
    swl_reader_seek(reader, 0);
    if (!is_whole_file_header(reader->window, reader->window_bytes, &header) ||
        header.version == SWL_CAPTURE_VERSION)
        return check_reads(reader, error);
    return swl_fail(error, SWL_ERROR_FORMAT,
                    "%s: it is in version %" PRIu32
                    " of the capture format, and this program reads version %u; upgrade Swimlane",
                    reader->part->path, header.version, SWL_CAPTURE_VERSION);
}

int swl_reader_open(const struct swl_part *part, struct swl_reader **out, struct swl_error *error)
{
    struct swl_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return swl_fail_memory(error);
    memset(reader, 0, offsetof(struct swl_reader, window));
    reader->part = part;
    int rc = 0;
    if (part->fd >= 0)
        adopt(reader, part->fd);
    else
        rc = open_by_path(reader, error);
    if (rc < 0 || (rc = check_file_header(reader, error)) < 0) {
        swl_reader_close(reader);
        return rc;
    }
    *out = reader;
    return 0;
}

bool swl_reader_is_gone(const struct swl_reader *reader)
{
    return reader->gone;
}

uint64_t swl_reader_fingerprint(const struct swl_reader *reader)
{
    return reader->fingerprint;
}

void swl_reader_seek(struct swl_reader *reader, uint64_t offset)
{
    reader->at = offset;
    reader->counting = offset == 0;
    reader->sequence = 0;
    reader->ended = false;
    reader->sought = offset != 0;
    reader->inside = NULL;
}

uint64_t swl_reader_offset(const struct swl_reader *reader)
{
    return reader->at;
}

static bool is_known(unsigned type)
{
    return type >= SWL_CHUNK_META && type <= SWL_CHUNK_END;
}

static int check_claims(const struct swl_reader *reader, const struct swl_chunk *chunk,
                        struct swl_error *error)
{
    const struct swl_chunk_header *header = &chunk->header;
    const struct swl_markers_header *markers = &chunk->markers;
    const char *path = reader->part->path;
    if (header->payload_bytes > swl_chunk_most_bytes(header->type))
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "%s: the chunk at byte %" PRIu64 " claims %" PRIu32
                        " bytes, beyond the limit of %" PRIu32 "; have its writer split it",
                        path, chunk->offset, header->payload_bytes,
                        swl_chunk_most_bytes(header->type));
    if (!is_known(header->type) && header->type != SWL_CHUNK_BUNDLE &&
        header->flags & SWL_CHUNK_MUST_UNDERSTAND)
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: it cannot be read without its chunks of type %u, which this program "
                        "does not know; upgrade Swimlane",
                        path, header->type);
    if (header->type == SWL_CHUNK_MARKERS &&
        (markers->device >= SWL_MAX_DEVICES || markers->epoch >= SWL_MAX_EPOCHS ||
         markers->lane >= SWL_MAX_LANES))
        return swl_fail(
            error, SWL_ERROR_LIMIT,
            "%s: it claims device %" PRIu32 ", epoch %" PRIu32 ", lane %" PRIu32
            ", beyond the limit of %u devices, %u epochs and %u lanes; have its writer split it",
            path, markers->device, markers->epoch, markers->lane, SWL_MAX_DEVICES, SWL_MAX_EPOCHS,
            SWL_MAX_LANES);
    return 0;
}

static void skip_to(struct swl_reader *reader, uint64_t offset, struct swl_damage *skipped)
{
    if (!skipped->bytes)
        skipped->offset = reader->at;
    skipped->bytes = offset - skipped->offset;
    reader->at = offset;
}

static void pass_file_header(struct swl_reader *reader, struct swl_damage *skipped)
{
    struct swl_file_header header;
    size_t held;
    const uint8_t *lead = look(reader, 0, sizeof header, HOP_BYTES, &held);
    if (is_whole_file_header(lead, held, &header)) {
        reader->at = sizeof header;
    } else {
        skip_to(reader, SWL_MIN(held, sizeof header), skipped);
        skipped->cut = held && held < sizeof header;
    }
}

/* Counts what the sequence number shows to be missing. False for a repeated chunk. */
static bool follows(struct swl_reader *reader, const struct swl_chunk *chunk,
                    struct swl_damage *skipped)
{
    uint32_t missing = reader->counting ? chunk->header.sequence - reader->sequence : 0;
    if (missing > INT32_MAX)
        return false;
    if (missing && !skipped->bytes)
        skipped->offset = chunk->offset;
    skipped->chunks += missing;
    reader->counting = true;
    reader->sequence = chunk->header.sequence + 1;
    return true;
}

static uint8_t *make_room(struct swl_reader *reader, size_t bytes, struct swl_payload *payload)
{
    if (!swl_array_reserve(&reader->payload, bytes + SWL_ENTRY_BYTES))
        return NULL;
    uint8_t *to = reader->payload.items;
    memset(to + bytes, 0, SWL_ENTRY_BYTES);
    *payload = (struct swl_payload){ to, to + bytes };
    return to;
}

static int load_whole(struct swl_reader *reader, const struct swl_chunk *chunk,
                      struct swl_payload *payload, struct swl_error *error)
{
    size_t bytes = chunk->header.payload_bytes - swl_chunk_prefix_bytes(&chunk->header);
    uint64_t offset = end_of(chunk) - bytes;
    uint8_t *to = make_room(reader, bytes, payload);
    if (!to)
        return swl_fail_memory(error);
    size_t done = SWL_MIN(bytes, held_at(reader, offset));
    if (done)
        memcpy(to, reader->window + (offset - reader->window_offset), done);
    done += read_at(reader, offset + done, to + done, bytes - done);
    return done < bytes ? check_reads(reader, error)
                        : swl_checksum(to, bytes) == chunk->header.payload_check;
}

/* Leaves `*out` NULL if the bundle is damaged. */
static int read_bundle(struct swl_reader *reader, const struct swl_chunk *chunk,
                       struct held_bundle **out, struct swl_error *error)
{
    struct swl_payload payload;
    if (reader->bundles[reader->bundles_read % BUNDLES_HELD] == reader->inside && reader->inside)
        reader->bundles_read++;
    struct held_bundle **place = &reader->bundles[reader->bundles_read++ % BUNDLES_HELD];
    if (!*place && !(*place = malloc(sizeof **place)))
        return swl_fail_memory(error);
    struct held_bundle *held = *place;
    int rc = load_whole(reader, chunk, &payload, error);
    held->offset = chunk->offset;
    held->end = end_of(chunk);
    held->sequence = chunk->header.sequence;
    if (rc > 0 &&
        (rc = swl_bundle_open(&held->bundle, payload.at, (size_t)(payload.end - payload.at))) < 0)
        rc = swl_fail_memory(error);
    if (rc > 0)
        *out = held;
    else
        held->bundle.count = 0;
    return SWL_MIN(rc, 0);
}

static bool holds(const struct held_bundle *held, uint64_t offset)
{
    return held && offset - held->offset < held->bundle.count;
}

/* The bundle that has a chunk by that offset, or NULL. */
static int find_bundle(struct swl_reader *reader, uint64_t offset, struct held_bundle **out,
                       struct swl_error *error)
{
    struct swl_chunk chunk;
    size_t held;
    for (unsigned age = 1; age <= SWL_MIN(reader->bundles_read, BUNDLES_HELD); age++)
        if (holds(*out = reader->bundles[(reader->bundles_read - age) % BUNDLES_HELD], offset))
            return 0;
    *out = NULL;
    uint64_t from = offset - SWL_MIN(offset, SWL_BUNDLE_CHUNKS - 1);
    if (read_head(reader, offset, &chunk) != HEAD_VALID)
        look(reader, from, offset - from + HEAD_BYTES, HOP_BYTES, &held);
    for (uint64_t at = offset + 1; at-- > from;) {
        if (read_head(reader, at, &chunk) != HEAD_VALID)
            continue;
        int rc = chunk.header.type == SWL_CHUNK_BUNDLE && end_of(&chunk) <= reader->bytes &&
                         chunk.header.payload_bytes <= SWL_MAX_CHUNK_BYTES
                     ? read_bundle(reader, &chunk, out, error)
                     : 0;
        *out = holds(*out, offset) ? *out : NULL;
        return rc;
    }
    return 0;
}

static int next_bundled(struct swl_reader *reader, struct swl_chunk *chunk, struct swl_error *error)
{
    const struct held_bundle *held = reader->inside;
    const struct swl_bundled *one = &held->bundle.chunks[reader->at - held->offset];
    chunk->offset = reader->at++;
    chunk->header =
        (struct swl_chunk_header){ SWL_CHUNK_SYNC, (uint16_t)one->type, .sequence = held->sequence,
                                   .written_ns = one->written_ns };
    chunk->header.payload_bytes = one->bytes + (uint32_t)swl_chunk_prefix_bytes(&chunk->header);
    chunk->markers = one->markers;
    chunk->bundled = true;
    if (!holds(held, reader->at)) {
        reader->at = held->end;
        reader->inside = NULL;
    }
    int rc = check_claims(reader, chunk, error);
    return rc < 0 ? rc : 1;
}

/* Goes into the bundle at hand, or past it if it is damaged. */
static int enter_bundle(struct swl_reader *reader, struct swl_chunk *chunk, struct swl_error *error)
{
    int rc = read_bundle(reader, chunk, &reader->inside, error);
    if (!reader->inside) {
        chunk->skipped.chunks++;
        skip_to(reader, end_of(chunk), &chunk->skipped);
    }
    return rc;
}

int swl_reader_next(struct swl_reader *reader, struct swl_chunk *chunk, struct swl_error *error)
{
    struct swl_damage *skipped = &chunk->skipped;
    *skipped = (struct swl_damage){ 0 };
    chunk->bundled = false;
    if (reader->sought && find_bundle(reader, reader->at, &reader->inside, error) < 0)
        return error->code;
    reader->sought = false;
    if (reader->at == 0)
        pass_file_header(reader, skipped);
    if (reader->ended && reader->at < reader->bytes)
        skip_to(reader, reader->bytes, skipped);
    while (reader->at < reader->bytes) {
        if (reader->inside)
            return next_bundled(reader, chunk, error);
        enum head head = read_head(reader, reader->at, chunk);
        int rc = head == HEAD_VALID ? check_claims(reader, chunk, error) : 0;
        if (rc < 0)
            return rc;
        if (head == HEAD_VALID && end_of(chunk) > reader->bytes)
            head = HEAD_CUT;
        if (head != HEAD_VALID || !follows(reader, chunk, skipped)) {
            skipped->cut |= head == HEAD_CUT && !skipped->bytes;
            skip_to(reader, find_sync(reader, reader->at + 1), skipped);
            continue;
        }
        skipped->cut = false;
        if (chunk->header.type == SWL_CHUNK_BUNDLE) {
            if ((rc = enter_bundle(reader, chunk, error)) < 0)
                return rc;
            continue;
        }
        reader->at = end_of(chunk);
        reader->ended = chunk->header.type == SWL_CHUNK_END;
        if (is_known(chunk->header.type))
            return 1;
    }
    return check_reads(reader, error);
}

/* The offset of the last whole checkpoint whose header lies in that range, or 0. */
static uint64_t find_checkpoint(struct swl_reader *reader, uint64_t from, uint64_t end)
{
    const struct swl_chunk_header start = { .sync = SWL_CHUNK_SYNC, .type = SWL_CHUNK_CHECKPOINT };
    const size_t start_bytes = offsetof(struct swl_chunk_header, flags);
    uint64_t last = 0;
    size_t held;
    const uint8_t *bytes = look(reader, from, end - from, end - from, &held);
    for (const uint8_t *at = bytes;
         (at = memmem(at, held - (size_t)(at - bytes), &start, start_bytes)); at++) {
        struct swl_chunk chunk = { .offset = from + (uint64_t)(at - bytes) };
        if (parse_head(at, held - (size_t)(at - bytes), &chunk) == HEAD_VALID &&
            end_of(&chunk) <= reader->bytes)
            last = chunk.offset;
    }
    return last;
}

int swl_reader_seek_checkpoint(struct swl_reader *reader, struct swl_error *error)
{
    uint64_t end = reader->bytes, farthest = SWL_CHECKPOINT_EVERY_BYTES + 2 * SWL_MAX_CHUNK_BYTES;
    for (uint64_t from = end; from > 0 && reader->bytes - end < farthest; end = from + HEAD_BYTES) {
        from = end - SWL_MIN(end, SEARCH_BYTES);
        uint64_t found = find_checkpoint(reader, from, end);
        if (found) {
            swl_reader_seek(reader, found);
            return 1;
        }
    }
    return check_reads(reader, error);
}

int swl_reader_load(struct swl_reader *reader, const struct swl_chunk *chunk,
                    struct swl_payload *payload, struct swl_error *error)
{
    struct held_bundle *held;
    if (!chunk->bundled)
        return load_whole(reader, chunk, payload, error);
    int rc = find_bundle(reader, chunk->offset, &held, error);
    if (!held)
        return rc;
    size_t index = chunk->offset - held->offset, bytes = held->bundle.chunks[index].bytes;
    uint8_t *to = make_room(reader, bytes, payload);
    if (!to)
        return swl_fail_memory(error);
    memcpy(to, held->bundle.payloads[index], bytes);
    return 1;
}

void swl_reader_close(struct swl_reader *reader)
{
    if (!reader)
        return;
    if (reader->owns_fd)
        close(reader->fd);
    for (size_t i = 0; i < BUNDLES_HELD; i++)
        free(reader->bundles[i]);
    free(reader->payload.items);
    free(reader);
}
