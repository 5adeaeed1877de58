/* One temporary file for all captures converted from other forms. Zeroed, it is empty. */
#ifndef SWL_INPUT_SPOOL_H
#define SWL_INPUT_SPOOL_H

#include "base/array.h"
#include "capture/part.h"
#include "capture/writer.h"

struct swl_spool {
    bool opened;
    int fd;
    uint64_t start;                  /* of the capture being written */
    struct swl_writer *writer;       /* of that capture */
    SWL_ARRAY(struct swl_part) made; /* finished, and as yet without a path */
};

/* Starts a capture, abandoning any unfinished one. */
int swl_spool_begin(struct swl_spool *spool, struct swl_error *error);
int swl_spool_finish(struct swl_spool *spool, struct swl_error *error);

void swl_spool_free(struct swl_spool *spool);

#endif
