/* Writes one capture file, chunk by chunk, and its checkpoints as they fall due. */
#ifndef SWL_CAPTURE_WRITER_H
#define SWL_CAPTURE_WRITER_H

#include "base/error.h"
#include "capture/format.h"
#include "capture/meta.h"
#include "capture/tap.h"

#include <stddef.h>

struct swl_writer;

/*
 * Starts a capture on `fd`, which stays the caller's and need not be seekable. `name` is for
 * messages. After any failure every later call fails alike, and what was written stays readable.
 */
int swl_writer_open(int fd, const char *name, struct swl_writer **out, struct swl_error *error);

/* The written_ns of the chunks that follow. */
void swl_writer_set_time(struct swl_writer *writer, struct swl_host_time now);

/* Borrows it. NULL = none. */
void swl_writer_tap(struct swl_writer *writer, struct swl_tap *tap);

/* From here on, the small chunks of lanes go into bundles (bundle.h). */
void swl_writer_bundle(struct swl_writer *writer);

/* These two take over the reference to `object`; NULL counts as out of memory. */
int swl_writer_meta(struct swl_writer *writer, json_t *object, struct swl_error *error);
/* Writes a checkpoint, then the final chunk, and flushes. */
int swl_writer_end(struct swl_writer *writer, json_t *object, struct swl_error *error);

/* Takes any number of names, and writes as many records as SWL_MAX_META_BYTES calls for. */
int swl_writer_names(struct swl_writer *writer, const struct swl_names_meta *names,
                     struct swl_error *error);

/* Several threads may call this and swl_writer_bytes() at once, but nothing else. */
int swl_writer_markers(struct swl_writer *writer, const struct swl_markers_header *header,
                       const uint8_t *packed, size_t bytes, struct swl_error *error);
int swl_writer_facts(struct swl_writer *writer, const struct swl_facts_header *header,
                     const struct swl_fact *facts, struct swl_error *error);
int swl_writer_pulse(struct swl_writer *writer, struct swl_error *error);

/* Hands what is buffered to the operating system. */
int swl_writer_flush(struct swl_writer *writer, struct swl_error *error);

/* The file's size once it is flushed, less a bundle that is still open. */
uint64_t swl_writer_bytes(struct swl_writer *writer);

/* Frees it without flushing. */
void swl_writer_close(struct swl_writer *writer);

#endif
