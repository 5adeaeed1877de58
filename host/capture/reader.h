/* Reads one file of a capture, chunk by chunk, and steps over what is damaged or unknown. */
#ifndef SWL_CAPTURE_READER_H
#define SWL_CAPTURE_READER_H

#include "base/error.h"
#include "capture/format.h"
#include "capture/part.h"

/* What could not be read. There is none if `bytes` and `chunks` are both 0. */
struct swl_damage {
    uint64_t offset, bytes;
    uint32_t chunks; /* missing, as far as the sequence numbers tell */
    bool cut;        /* the file ends inside a chunk */
};

struct swl_chunk {
    uint64_t offset;
    struct swl_chunk_header header;
    /* Of a marker chunk: verified, with device, epoch and lane within the limits. */
    struct swl_markers_header markers;
    bool bundled;              /* then its header has no checksums, and its bundle's sequence */
    struct swl_damage skipped; /* between the previous chunk and this one, or the end */
};

struct swl_reader;

/* Borrows `part`, and holds at most one descriptor. A deleted part opens, and reads as empty. */
int swl_reader_open(const struct swl_part *part, struct swl_reader **out, struct swl_error *error);
bool swl_reader_is_gone(const struct swl_reader *reader);

/*
 * Hops to the next chunk of a known type without loading its payload. Returns 1, or 0 at the end,
 * where only `skipped` is filled.
 */
int swl_reader_next(struct swl_reader *reader, struct swl_chunk *chunk, struct swl_error *error);

/* Makes the chunk at `offset` the next one. Compare offsets: it may prove to be damaged. */
void swl_reader_seek(struct swl_reader *reader, uint64_t offset);
uint64_t swl_reader_offset(const struct swl_reader *reader);

/* Seeks to the last checkpoint. Returns 1, or 0 if there is none near the end. */
int swl_reader_seek_checkpoint(struct swl_reader *reader, struct swl_error *error);

/* What follows the chunk's header, or a marker chunk's two headers: its packed entries. */
struct swl_payload {
    const uint8_t *at, *end; /* SWL_ENTRY_BYTES of zeros follow; valid until the next load */
};

/* Returns 1, or 0 if the payload is damaged. It does not move the reader. */
int swl_reader_load(struct swl_reader *reader, const struct swl_chunk *chunk,
                    struct swl_payload *payload, struct swl_error *error);

/* For a part's `fingerprint`. */
uint64_t swl_reader_fingerprint(const struct swl_reader *reader);

void swl_reader_close(struct swl_reader *reader);

/* Whether a file that starts so is a capture, be it damaged or cut. */
#define SWL_LEAD_BYTES (sizeof(struct swl_file_header) + sizeof(struct swl_chunk_header))
bool swl_starts_capture(const uint8_t *lead, uint64_t bytes);

#endif
