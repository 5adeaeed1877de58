/* The latest chunks of a recording, in memory, from which a window can be written. */
#ifndef SWL_TRIGGER_BACKLOG_H
#define SWL_TRIGGER_BACKLOG_H

#include "capture/writer.h"

#define SWL_BACKLOG_BYTES (128u << 20)

/* Zeroed, it is empty. */
struct swl_backlog {
    json_t *capture; /* the capture's own record */
    json_t *records; /* the latest of the others about each thing, whatever their age */
    struct swl_backlog_chunk *oldest, *newest;
    size_t bytes;
    struct swl_host_time forgotten; /* when the newest chunk that is gone was written; 0 = none */
};

/* These three return false when memory is out. */
bool swl_backlog_add_record(struct swl_backlog *backlog, json_t *record);
bool swl_backlog_add_facts(struct swl_backlog *backlog, struct swl_host_time now,
                           const struct swl_facts_header *header, const struct swl_fact *facts);
/* `*copy` is followed by zeros, as unpacking needs, and lasts until the next call. */
bool swl_backlog_add_markers(struct swl_backlog *backlog, struct swl_host_time now,
                             const struct swl_markers_header *header, const uint8_t *packed,
                             size_t bytes, const uint8_t **copy);

void swl_backlog_forget(struct swl_backlog *backlog, struct swl_host_time before);

/* All records but the capture's, all facts, and the markers that were written since `from`. */
int swl_backlog_write(const struct swl_backlog *backlog, struct swl_host_time from,
                      struct swl_writer *writer, struct swl_error *error);

void swl_backlog_free(struct swl_backlog *backlog);

#endif
