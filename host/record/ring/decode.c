#include "record/ring/decode.h"

#include "swl_record.h"

#define CORRUPT 1 /* beside 0 and the negative codes */
#define DEPTH_BITS (511u << SWL_CONTEXT_DEPTH_SHIFT)

static int add(struct swl_decoder *decoder, const struct swl_entry *entry, struct swl_error *error)
{
    return swl_stream_add(&decoder->stream, entry) ? 0 : swl_fail_memory(error);
}

bool swl_decode_lost(const struct swl_decoder *decoder, uint64_t on_device, uint64_t *lost)
{
    /* What an earlier runner has reported comes out negative. */
    int64_t count = (int64_t)(on_device + decoder->lost_bias);
    *lost = count < 0 ? 0 : (uint64_t)count;
    return on_device >> 48 == 0;
}

int swl_decode_enter_epoch(struct swl_decoder *decoder, struct swl_writer *writer, uint32_t epoch,
                           struct swl_error *error)
{
    struct swl_stream *stream = &decoder->stream;
    if (decoder->in_epoch && epoch <= stream->header.epoch)
        return 0;
    int rc = decoder->in_epoch ? swl_stream_write(stream, writer, error) : 0;
    swl_stream_begin_epoch(stream, epoch);
    decoder->in_epoch = stream->changed = true;
    decoder->context = 0;
    return rc;
}

int swl_decode_skip(struct swl_decoder *decoder, const struct swl_decoding *decoding,
                    uint32_t position, struct swl_error *error)
{
    struct swl_entry gap = { SWL_ENTRY_GAP, .values = { position - decoder->position } };
    bool told = decoder->in_gap;
    decoder->position = position;
    decoder->context = 0;
    if (!decoding->writer) { /* history that is gone is no loss */
        int rc = swl_stream_write(&decoder->stream, NULL, error);
        swl_stream_begin_epoch(&decoder->stream, decoder->stream.header.epoch);
        return rc;
    }
    decoder->in_gap = true;
    uint32_t latest = (uint32_t)decoding->epochs->all.count - 1;
    int rc =
        decoder->in_epoch ? 0 : swl_decode_enter_epoch(decoder, decoding->writer, latest, error);
    return rc < 0 || told ? rc : add(decoder, &gap, error);
}

/* A narrow counter's stamps can be unwrapped only by knowing when they were found. */
static int state_window(struct swl_decoder *decoder, const struct swl_decoding *decoding,
                        struct swl_error *error)
{
    const struct swl_stream *stream = &decoder->stream;
    uint32_t bits = decoding->epochs->all.items[stream->header.epoch].meta.counter.bits;
    struct swl_entry window = { SWL_ENTRY_WINDOW, .values = { (uint64_t)decoding->after.ns,
                                                              (uint64_t)decoding->by.ns } };
    bool stated =
        stream->window.after_ns == decoding->after.ns && stream->window.by_ns == decoding->by.ns;
    return !bits || bits == 64 || stated ? 0 : add(decoder, &window, error);
}

static int take_context(struct swl_decoder *decoder, const struct swl_decoding *decoding,
                        const uint32_t *record, struct swl_error *error)
{
    struct swl_stream *stream = &decoder->stream;
    uint32_t tag = record[0], depth = SWL_CONTEXT_DEPTH(tag), table = SWL_CONTEXT_TABLE(tag);
    int rc;
    if (depth > SWL_MAX_DEPTH)
        return CORRUPT;
    if ((tag & ~DEPTH_BITS) != decoder->context) {
        uint32_t epoch = swl_epochs_find(decoding->epochs, tag);
        if (epoch == SWL_NO_EPOCH || (decoder->in_epoch && epoch < stream->header.epoch))
            return CORRUPT;
        if ((rc = swl_decode_enter_epoch(decoder, decoding->writer, epoch, error)) < 0 ||
            (rc = state_window(decoder, decoding, error)) < 0)
            return rc;
    }
    decoder->context = tag & ~DEPTH_BITS;
    decoder->ticks_high = record[1];
    decoder->in_gap = false;
    /* The collector's count is short by the ends that came with nothing open. */
    if (swl_stream_depth(stream) - depth <= stream->pairing.strays)
        depth = swl_stream_depth(stream);
    if (table == swl_stream_table(stream) && depth == swl_stream_depth(stream))
        return 0;
    return add(decoder, &(struct swl_entry){ SWL_ENTRY_CONTEXT, .values = { table, depth } },
               error);
}

/* A launch that has written nothing starts here. Where no launch is marked, only silence shows
 * that. */
int swl_decode_reopened(struct swl_decoder *decoder, const struct swl_status_slot *status,
                        bool quiet, struct swl_error *error)
{
    bool fresh = status->state & SWL_STATE_FRESH;
    decoder->marks_launches |= fresh;
    /* A batched lane's mark may be unpublished. */
    bool unmarked = fresh || (status->head & SWL_HEAD_MORE && decoder->stream.pairing.launch);
    if (decoder->marks_launches ? !unmarked : !quiet)
        return 0;
    return swl_stream_launch(&decoder->stream, SWL_LAUNCH_NAME(status->launch))
               ? 0
               : swl_fail_memory(error);
}

/* A record of loss or of a wait. Any other that comes here is corrupt. */
static int take_notice(struct swl_decoder *decoder, const uint32_t *record, struct swl_error *error)
{
    struct swl_stream *stream = &decoder->stream;
    uint32_t launch = SWL_TAG_NAME(record[0]);
    struct swl_entry entry = { SWL_ENTRY_WAIT,
                               .ticks = (uint64_t)decoder->ticks_high << 32 | record[1] };
    memcpy(entry.values, record + 2, sizeof *entry.values);
    if ((uint16_t)record[0] == SWL_TAG(SWL_RECORD_WAIT, 1, 0))
        return add(decoder, &entry, error);
    if ((uint16_t)record[0] != SWL_TAG(SWL_RECORD_LOSS, 1, 0) ||
        !swl_decode_lost(decoder, entry.values[0], entry.values))
        return CORRUPT;
    entry.kind = SWL_ENTRY_LOSS;
    decoder->marks_launches |= launch != 0;
    if (launch && !swl_stream_launch(stream, launch))
        return swl_fail_memory(error);
    return launch && entry.values[0] <= stream->pairing.lost ? 0 : add(decoder, &entry, error);
}

/* Decodes from `*next` up to the block's end, or beyond it as far as markers in bulk go. */
static int take_block(struct swl_decoder *decoder, const struct swl_decoding *decoding,
                      const uint32_t **next, const uint32_t *block_end, const uint32_t *piece_end,
                      struct swl_error *error)
{
    const uint32_t *at = *next, *end = SWL_MIN(block_end, piece_end);
    bool needs_context = !(decoder->position & (decoding->block_bytes - 1));
    *next = end;
    while (at < end) {
        uint32_t tag = at[0];
        int rc;
        if (SWL_TAG_KIND(tag) == SWL_RECORD_CONTEXT && !SWL_TAG_VALUES(tag)) {
            rc = take_context(decoder, decoding, at, error);
            needs_context = false;
        } else if (tag == SWL_RECORD_PAD && !needs_context && end - at < 10) {
            return 0;
        } else if (needs_context || !decoder->context || SWL_TAG_BYTES(tag) / 4 > end - at) {
            return CORRUPT;
        } else if (!swl_stream_reserve(&decoder->stream, 8 * (size_t)(piece_end - at))) {
            return swl_fail_memory(error);
        } else {
            struct swl_blocks blocks = { block_end, piece_end, decoding->block_bytes / 4,
                                         decoding->ahead };
            const uint32_t *rest = swl_decode_markers(decoder, at, blocks);
            *next = SWL_MAX(end, rest);
            if (rest != at) {
                at = rest;
                continue;
            }
            rc = SWL_TAG_VALUES(tag) ? take_notice(decoder, at, error) : CORRUPT;
        }
        if (rc != 0)
            return rc;
        at += SWL_TAG_BYTES(tag) / 4;
    }
    return 0;
}

int swl_decode(struct swl_decoder *decoder, const struct swl_decoding *decoding, uint32_t *words,
               uint32_t bytes, struct swl_error *error)
{
    int rc = decoder->context ? state_window(decoder, decoding, error) : 0;
    for (const uint32_t *at = words, *end = words + bytes / 4; at < end && rc >= 0;) {
        uint32_t left = decoding->block_bytes - (decoder->position & (decoding->block_bytes - 1));
        const uint32_t *from = at;
        rc = take_block(decoder, decoding, &at, at + left / 4, end, error);
        uint32_t next = decoder->position + 4 * (uint32_t)(at - from);
        if (rc == CORRUPT)
            rc = swl_decode_skip(decoder, decoding, next, error);
        decoder->position = next;
    }
    return rc;
}
