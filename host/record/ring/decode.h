/* Validates a copy of a ring's records and packs them into the lane's stream. */
#ifndef SWL_RECORD_RING_DECODE_H
#define SWL_RECORD_RING_DECODE_H

#include "record/epochs.h"
#include "record/ring/records.h"
#include "spans/stream.h"

struct swl_decoder {
    struct swl_stream stream;
    uint32_t position; /* of the next record, in the ring's stream of bytes */
    uint32_t context;  /* the last context record, less its depth; 0 = none holds */
    uint32_t ticks_high;
    uint64_t lost_bias;  /* the device's lost count plus this is the capture's */
    bool in_epoch;       /* the stream has been given one */
    bool marks_launches; /* its collector is one that does so in the ring */
    bool in_gap;         /* a gap is recorded, and nothing valid has followed */
};

/* What holds for all the records of one copy. */
struct swl_decoding {
    const struct swl_epochs *epochs;
    struct swl_writer *writer; /* NULL: history, which is read only for the state that it leaves */
    uint32_t block_bytes;
    struct swl_host_time after, by; /* they were published between these */
    struct swl_ahead ahead;
};

/*
 * `words` are the bytes from the decoder's position on, and end where a record does. They and the
 * word after them are written to, and left as they were.
 */
int swl_decode(struct swl_decoder *decoder, const struct swl_decoding *decoding, uint32_t *words,
               uint32_t bytes, struct swl_error *error);

/* Goes on at `position`. What was skipped is unknown, and so is all up to the next block. */
int swl_decode_skip(struct swl_decoder *decoder, const struct swl_decoding *decoding,
                    uint32_t position, struct swl_error *error);

/* Moves the stream to a later epoch; any other is ignored. */
int swl_decode_enter_epoch(struct swl_decoder *decoder, struct swl_writer *writer, uint32_t epoch,
                           struct swl_error *error);

/*
 * For a status line that tells of a new launch, once the ring is drained up to its head. `quiet`
 * says that the ring brought nothing since the status line before.
 */
int swl_decode_reopened(struct swl_decoder *decoder, const struct swl_status_slot *status,
                        bool quiet, struct swl_error *error);

/* The capture's lost count for the device's. False if no lane could have lost so many since. */
bool swl_decode_lost(const struct swl_decoder *decoder, uint64_t on_device, uint64_t *lost);

/*
 * decode_markers.c. Packs markers and arguments, for which the stream has room, and returns where
 * it stopped: perhaps in a later block.
 */
const uint32_t *swl_decode_markers(struct swl_decoder *decoder, const uint32_t *at,
                                   struct swl_blocks blocks);

#endif
