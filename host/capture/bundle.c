#include "capture/bundle.h"

#include "base/array.h"
#include "capture/varint.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define WORDS (sizeof(struct swl_bundled) / 4)
#define MOST_HEADER_BYTES (4 + 5 * WORDS)

_Static_assert(WORDS == 30, "a bit for each word fits the mask");

/* The size as a word, a zlib stream, and zeros up to `least_bytes`. */
static uint8_t *squeeze(const void *raw, size_t raw_bytes, size_t least_bytes, size_t *bytes)
{
    uLongf room = compressBound(raw_bytes);
    uint8_t *payload = calloc(1, 4 + room + least_bytes);
    if (!payload || compress2(payload + 4, &room, raw, raw_bytes, Z_BEST_SPEED) != Z_OK) {
        free(payload);
        return NULL;
    }
    memcpy(payload, &(uint32_t){ (uint32_t)raw_bytes }, 4);
    *bytes = SWL_MAX(4 + room, least_bytes);
    return payload;
}

static size_t raw_bytes_of(const uint8_t *payload, size_t bytes)
{
    uint32_t raw_bytes = 0;
    if (bytes >= 4)
        memcpy(&raw_bytes, payload, 4);
    return raw_bytes;
}

/* Returns as swl_bundle_open() does. */
static int expand(const uint8_t *payload, size_t bytes, void *raw, size_t raw_bytes)
{
    uLongf got = raw_bytes;
    int rc = raw_bytes ? uncompress(raw, &got, payload + 4, bytes - 4) : Z_DATA_ERROR;
    return rc == Z_MEM_ERROR ? -1 : rc == Z_OK && got == raw_bytes;
}

bool swl_bundler_has_room(const struct swl_bundler *bundler)
{
    return bundler->count < SWL_BUNDLE_CHUNKS &&
           bundler->bytes + MOST_HEADER_BYTES + SWL_BUNDLED_PAYLOAD_BYTES <= SWL_BUNDLE_BYTES;
}

void swl_bundler_add(struct swl_bundler *bundler, const struct swl_bundled *chunk,
                     const void *payload)
{
    uint32_t words[WORDS], before[WORDS], changed = 0;
    uint8_t *start = bundler->raw + bundler->bytes, *at = start + sizeof changed;
    memcpy(words, chunk, sizeof words);
    memcpy(before, &bundler->last, sizeof before);
    for (unsigned i = 0; i < WORDS; i++) {
        if (words[i] != before[i]) {
            changed |= 1u << i;
            at = swl_put_step(at, (uint64_t)(int32_t)(words[i] - before[i]));
        }
    }
    memcpy(start, &changed, sizeof changed);
    memcpy(at, payload, chunk->bytes);
    bundler->bytes = (uint32_t)(at - bundler->raw) + chunk->bytes;
    bundler->last = *chunk;
    bundler->count++;
}

uint8_t *swl_bundler_close(struct swl_bundler *bundler, size_t *bytes)
{
    uint8_t *payload = squeeze(bundler->raw, bundler->bytes, bundler->count, bytes);
    memset(bundler, 0, offsetof(struct swl_bundler, raw));
    return payload;
}

static const uint8_t *take_header(const uint8_t *at, uint32_t words[WORDS])
{
    uint32_t changed;
    memcpy(&changed, at, sizeof changed);
    at += sizeof changed;
    for (changed &= (1u << WORDS) - 1; changed; changed &= changed - 1)
        words[__builtin_ctz(changed)] += (uint32_t)swl_get_step(&at);
    return at;
}

int swl_bundle_open(struct swl_bundle *bundle, const uint8_t *payload, size_t bytes)
{
    size_t raw_bytes = raw_bytes_of(payload, bytes);
    uint32_t words[WORDS] = { 0 };
    int rc = raw_bytes > SWL_BUNDLE_BYTES ? 0 : expand(payload, bytes, bundle->raw, raw_bytes);
    if (rc <= 0)
        return rc;
    const uint8_t *at = bundle->raw, *end = at + raw_bytes;
    memset(bundle->raw + raw_bytes, 0, sizeof bundle->raw - SWL_BUNDLE_BYTES);
    for (bundle->count = 0; at < end && bundle->count < SWL_MIN(SWL_BUNDLE_CHUNKS, bytes);) {
        struct swl_bundled *chunk = &bundle->chunks[bundle->count];
        at = take_header(at, words);
        memcpy(chunk, words, sizeof words);
        if (at > end || chunk->bytes > end - at || chunk->type < SWL_CHUNK_META ||
            chunk->type > SWL_CHUNK_FACTS)
            return 0;
        bundle->payloads[bundle->count++] = at;
        at += chunk->bytes;
    }
    return at == end;
}

uint8_t *swl_checkpoint_deflate(struct swl_checkpoint_item *items, size_t count, size_t *bytes)
{
    for (size_t i = count - 1; i > 0; i--) {
        items[i].offset -= items[i - 1].offset;
        items[i].lane -= items[i - 1].lane;
    }
    return squeeze(items, count * sizeof *items, 0, bytes);
}

struct swl_checkpoint_item *swl_checkpoint_inflate(const uint8_t *payload, size_t bytes,
                                                   size_t *count)
{
    size_t raw_bytes = raw_bytes_of(payload, bytes);
    struct swl_checkpoint_item *items = NULL;
    *count = raw_bytes / sizeof *items;
    if (!*count || raw_bytes % sizeof *items || raw_bytes > SWL_MAX_CHUNK_BYTES ||
        !(items = malloc(raw_bytes)) || expand(payload, bytes, items, raw_bytes) <= 0) {
        free(items);
        return NULL;
    }
    for (size_t i = 1; i < *count; i++) {
        items[i].offset += items[i - 1].offset;
        items[i].lane += items[i - 1].lane;
    }
    return items;
}
