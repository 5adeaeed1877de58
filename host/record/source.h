/*
 * One device that is being recorded. source.c polls it and follows its epochs, calling on the files
 * named below, each of which says at its top what it is for.
 */
#ifndef SWL_RECORD_SOURCE_H
#define SWL_RECORD_SOURCE_H

#include "base/list.h"
#include "record/facts/evidence.h"
#include "record/facts/sampler.h"
#include "record/parts.h"
#include "record/recorder.h"
#include "record/ring/decode.h"
#include "record/ring/laps.h"

/* Returned, beside 0 and the negative codes, when the region is not the one that was attached. */
#define SWL_REGION_GONE 1

/* With more, a poll visits only the lanes that have changed, and their chunks are bundled. */
#define SWL_MANY_LANES 256
#define SWL_UNSETTLED UINT64_MAX
#define SWL_FIRST_CHUNK_BYTES (8u << 10)
#define SWL_CHUNK_BYTES (64u << 10)
#define SWL_COPY_BYTES (SWL_MAX_BLOCK_BYTES + 4) /* swl_decode() needs a word more */

/* What the sources of one recording share. */
struct swl_session {
    struct swl_parts parts;
    struct swl_warner warner;
    char *categories; /* NULL = all */
    bool block, look_only;
    bool completed; /* the capture has its final chunk */
    uint32_t *copy; /* SWL_COPY_BYTES, for a piece of a ring */
    size_t threads;
    struct swl_hands *hands; /* NULL until they are first needed */
    size_t lane_bytes;       /* each lane's share of the memory */
    size_t chunk_bytes;      /* a lane's entries are written once they take so much */
};

/* In a lane's ring, by the present poll. */
enum swl_found {
    SWL_FOUND_NOTHING,
    SWL_FOUND_RECORDS,
    SWL_FOUND_NONSENSE, /* a head that no collector can have written */
};

struct swl_source_lane {
    struct swl_decoder decoder;
    struct swl_status_slot status;  /* the last one that was read whole */
    struct swl_status_slot pending; /* as this poll's first copy has it */
    bool status_torn;               /* it has changed since, too fast or never to the end */
    bool head_doubted;
    bool scribbled;         /* its status line has said what no collector would */
    uint8_t unopened_polls; /* in a row, in which that line denied what the rest shows */
    bool label_sought;
    bool history_read;
    enum swl_found found;
    uint32_t head;
    uint32_t lost_args_bias;
    uint32_t labelled_launch;
    bool labelled;
    struct swl_lane_label label;
    struct swl_laps laps;
    struct swl_lane_history history; /* as the capture has it */
    struct swl_widening widening;
    struct swl_sampler *sampler; /* lane 0's serves all, unless each has a counter of its own */
    struct swl_lane_evidence evidence;
};

struct swl_source_table {
    struct swl_table_slot slot; /* as far as `entries` go */
    SWL_ARRAY(char) entries;
};

struct swl_source_state {
    struct swl_session *session;
    struct swl_transport *transport;
    uint32_t number;
    bool host_clock;
    bool owns_memory; /* then `planned` is what to format it as */
    struct swl_region_header planned;

    bool attached;
    struct swl_region_header geometry;
    uint32_t cookie[2];
    char *slots; /* room for both arrays, as in the region; the device's half is kept fresh */
    struct swl_device_slot device;
    bool dormant; /* all that it shows is an earlier recording's */
    enum swl_handover handover;
    uint32_t handed_epoch; /* the device's latest that an earlier runner drained */
    bool handed_markers;   /* some were waiting */
    struct swl_epochs epochs;
    SWL_ARRAY(struct swl_source_lane) lanes;
    SWL_ARRAY(uint64_t) settled; /* each lane's head and sequence, once it left nothing to do */
    SWL_ARRAY(uint32_t) due;     /* the lanes that this poll visits */
    struct swl_source_table tables[SWL_MAX_TABLES];
    struct swl_evidence evidence;

    struct swl_host_time seen_from, seen_by; /* the slots were last read between these */
    struct swl_host_time unseen_since; /* seen_from of the time before: what is new is newer */
    struct swl_host_time waiting_since;
    struct swl_host_time behind_until; /* a ring was too full shortly before */
    struct swl_error absence;          /* what was found instead of a region */
    bool absence_told, gone, vanished, vanishing_written, finish_seen, finished, busy;
    unsigned fullest_permille;
};

/* Each file calls only those that follow it here. */

/* source.c */
int swl_source_poll(struct swl_source_state *source, struct swl_error *error);
int swl_source_introduce(struct swl_source_state *source, struct swl_error *error);
int swl_source_flush(struct swl_source_state *source, struct swl_error *error);
int swl_source_finish(struct swl_source_state *source, struct swl_error *error);
void swl_source_close(struct swl_source_state *source);

/* lanes.c */
int swl_lanes_drain(struct swl_source_state *source, struct swl_error *error);

/* hands.c */
/* How many threads this poll should use, or 0 for its own alone. */
size_t swl_hands_wanted(struct swl_source_state *source);
/* Drains the lanes in which records were found, or some of them. */
int swl_hands_drain(struct swl_source_state *source, size_t count, struct swl_error *error);
void swl_hands_close(struct swl_hands *hands);

/* pieces.c */
/* Copies from the decoder's position to the piece's words, and sets its size. */
int swl_piece_copy(const struct swl_source_state *source, uint32_t index, struct swl_piece *piece);
/* Where the piece from `position` lies, if it can be prefetched. */
struct swl_ahead swl_piece_ahead(const struct swl_source_state *source, uint32_t index,
                                 uint32_t position);
/* For a copy that is confirmed: decodes it, frees its room, and writes a chunk if one is full. */
int swl_piece_take(struct swl_source_state *source, uint32_t index, struct swl_piece piece,
                   struct swl_ahead ahead, struct swl_error *error);

/* laps.c */
/* Before a drain: passes over what the lane has overwritten. */
int swl_laps_catch_up(struct swl_source_state *source, uint32_t index, struct swl_error *error);
/* After a copy from the decoder's position: takes off its start what the lane may have reached. */
int swl_laps_trim(struct swl_source_state *source, uint32_t index, struct swl_piece *piece,
                  struct swl_error *error);

/* status.c */
int swl_status_read_all(struct swl_source_state *source);
int swl_status_apply(struct swl_source_state *source, uint32_t index, struct swl_error *error);
int swl_status_write_label(struct swl_source_state *source, uint32_t index,
                           struct swl_error *error);

/* tables.c */
int swl_tables_read(struct swl_source_state *source, struct swl_error *error);
int swl_tables_restate(struct swl_source_state *source, struct swl_error *error);
bool swl_tables_have_category(const struct swl_source_state *source, struct swl_word name);
void swl_tables_forget(struct swl_source_state *source);

/* widen.c */
int swl_widen_survey(struct swl_source_state *source, struct swl_error *error);
int swl_widen_decode(struct swl_source_state *source, uint32_t index, struct swl_piece piece,
                     struct swl_error *error);
/* A stamp from after the lane's last record. */
uint64_t swl_widen_later(const struct swl_source_state *source, uint32_t index, uint64_t ticks);

/* follow.c */
int swl_follow_device(struct swl_source_state *source, const struct swl_device_slot *slot,
                      struct swl_error *error);
int swl_follow_confirm(struct swl_source_state *source, struct swl_error *error);
bool swl_follow_is_steady(const struct swl_source_state *source);
int swl_follow_write_device(struct swl_source_state *source, struct swl_error *error);

/* attach.c */
int swl_attach_inspect(struct swl_source_state *source, const struct swl_source_options *options,
                       struct swl_error *error);
int swl_attach_format(struct swl_source_state *source, struct swl_error *error);
int swl_attach_try(struct swl_source_state *source, struct swl_error *error);
int swl_attach_set_patience(struct swl_source_state *source);
int swl_attach_check(struct swl_source_state *source, const struct swl_runner_slot *runner);
void swl_attach_let_go(struct swl_source_state *source);

/* cursors.c */
/* Where the blocks start that are whole under that head; and the first of them yet to be read. */
uint32_t swl_cursors_oldest(const struct swl_source_state *source, uint32_t index, uint32_t head);
uint32_t swl_cursors_next(const struct swl_source_state *source, uint32_t index);
/* From `position` towards `end`: what a dump lacks, and else what one copy takes. */
uint32_t swl_cursors_missing_bytes(const struct swl_source_state *source, uint32_t index,
                                   uint32_t position, uint32_t end);
uint32_t swl_cursors_piece_bytes(const struct swl_source_state *source, uint32_t index,
                                 uint32_t position, uint32_t end);
int swl_cursors_attach(struct swl_source_state *source, struct swl_error *error);
bool swl_cursors_have_news(const struct swl_source_state *source);
uint32_t swl_cursors_epochs_behind(struct swl_source_state *source);
int swl_cursors_write_tail(struct swl_source_state *source, uint32_t index);

/* losses.c */
void swl_losses_warn(const struct swl_source_state *source);

/* evidence.c */
int swl_evidence_ping(struct swl_source_state *source);
int swl_evidence_sample(struct swl_source_state *source, struct swl_error *error);
int swl_evidence_answer(struct swl_source_state *source, uint32_t index, struct swl_error *error);
int swl_evidence_marker(struct swl_source_state *source, uint32_t index, struct swl_error *error);
int swl_evidence_release(struct swl_source_state *source, struct swl_host_time before,
                         struct swl_error *error);
int swl_evidence_write(struct swl_source_state *source, bool again, struct swl_error *error);
void swl_evidence_forget(struct swl_source_state *source);

/* Small at first, so that a file that is soon cut short by a full disk still holds markers. */
static inline void swl_session_size_chunks(struct swl_session *session)
{
    uint64_t most =
        SWL_MIN(SWL_FIRST_CHUNK_BYTES + swl_parts_bytes(&session->parts) / 4, SWL_CHUNK_BYTES);
    session->chunk_bytes = SWL_MIN(session->lane_bytes, most) + 1;
}

static inline struct swl_writer *swl_source_writer(const struct swl_source_state *source)
{
    return source->session->parts.writer;
}

static inline struct swl_decoding swl_source_decoding(const struct swl_source_state *source)
{
    return (struct swl_decoding){ &source->epochs, swl_source_writer(source),
                                  source->geometry.block_bytes, source->unseen_since,
                                  .by = source->seen_by };
}

static inline bool swl_source_overwrites(const struct swl_source_state *source)
{
    return source->geometry.required_features & SWL_FEATURE_OVERWRITE;
}

/* A dump is read from its oldest whole block, whatever a runner has freed. */
static inline bool swl_source_can_be_lapped(const struct swl_source_state *source)
{
    return swl_source_overwrites(source) || source->transport->dumped_bytes;
}

/* These two return 0 or SWL_REGION_GONE. */
static inline int swl_source_read(const struct swl_source_state *source, uint64_t offset, void *to,
                                  size_t bytes)
{
    return source->transport->read(source->transport, offset, to, bytes) < 0 ? SWL_REGION_GONE : 0;
}

static inline int swl_source_write(const struct swl_source_state *source, uint64_t offset,
                                   const void *from, size_t bytes)
{
    if (source->session->look_only)
        return 0;
    return source->transport->write(source->transport, offset, from, bytes) < 0 ? SWL_REGION_GONE
                                                                                : 0;
}

/* The copy of what lies at `offset` in the region, which must be within the two slot arrays. */
static inline void *swl_source_slot(const struct swl_source_state *source, uint32_t offset)
{
    return source->slots + (offset - source->geometry.host_offset);
}

static inline uint32_t swl_source_status_at(const struct swl_source_state *source, uint32_t lane)
{
    return source->geometry.device_offset + swl_lane_slot_at(&source->geometry, lane);
}

static inline uint32_t swl_source_tail_at(const struct swl_source_state *source, uint32_t lane)
{
    return source->geometry.host_offset + swl_lane_slot_at(&source->geometry, lane);
}

static inline uint32_t swl_source_block_start(const struct swl_source_state *source,
                                              uint32_t position)
{
    return position & ~(source->geometry.block_bytes - 1);
}

static inline uint64_t swl_source_ring_at(const struct swl_source_state *source, uint32_t index,
                                          uint32_t position)
{
    const struct swl_region_header *geometry = &source->geometry;
    return geometry->rings_offset + (uint64_t)index * geometry->ring_bytes +
           (position & (geometry->ring_bytes - 1));
}

static inline uint32_t swl_source_head(const struct swl_source_lane *lane)
{
    return lane->head & ~SWL_HEAD_FLAGS;
}

static inline void swl_source_unsettle(struct swl_source_state *source)
{
    memset(source->settled.items, 0xff, source->lanes.count * sizeof *source->settled.items);
}

static inline uint64_t swl_halves(const uint32_t words[2])
{
    return words[0] | (uint64_t)words[1] << 32;
}

#endif
