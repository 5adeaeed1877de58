/* Sorts more records than fit in memory, through a temporary file. Zeroed, it is empty. */
#ifndef SWL_BASE_SORTER_H
#define SWL_BASE_SORTER_H

#include "base/error.h"
#include "base/heap.h"

#include <stdio.h>

#define SWL_SORTER_RECORD_BYTES 4096

struct swl_sorter {
    SWL_ARRAY(char) records; /* of the run that is being gathered */
    SWL_ARRAY(struct swl_heap_key) keys;
    SWL_ARRAY(off_t) run_ends;
    FILE *file; /* none while one run holds all */
    /* While it is being read. */
    size_t next_key;
    struct swl_sorter_cursor *cursors; /* one for each run in the file */
    struct swl_heap heads;
};

/* Records are ordered by `first`, then by `second`, then as they were added. */
int swl_sorter_add(struct swl_sorter *sorter, int64_t first, int64_t second, const void *record,
                   size_t bytes, struct swl_error *error);

/* Comes between adding and reading, and may come again to read once more. */
int swl_sorter_rewind(struct swl_sorter *sorter, struct swl_error *error);

/* Copies the next record and returns 1, or returns 0 after the last. */
int swl_sorter_next(struct swl_sorter *sorter, void *record, struct swl_error *error);

/* Gets a copy of each record, with room for SWL_SORTER_RECORD_BYTES. A negative result ends all. */
typedef int swl_sorted_fn(void *context, void *record);

/* Rewinds, and reads all. */
int swl_sorter_walk(struct swl_sorter *sorter, swl_sorted_fn *visit, void *context,
                    struct swl_error *error);

void swl_sorter_free(struct swl_sorter *sorter);

#endif
