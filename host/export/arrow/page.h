/* One record batch, while it is being filled. */
#ifndef SWL_EXPORT_ARROW_PAGE_H
#define SWL_EXPORT_ARROW_PAGE_H

#include "base/array.h"
#include "base/map.h"
#include "export/arrow/schema.h"

#include <stdatomic.h>

struct swl_page_column {
    void *values;
    uint64_t *valid; /* a bit for each row, all set at first */
    /* The text of all rows; or of the dictionary, with where each entry starts. */
    SWL_ARRAY(char) text;
    SWL_ARRAY(int32_t) starts;
    struct swl_map places; /* in the dictionary, by the hash of the text */

    struct swl_arrow_array array, dictionary;
    const void *buffers[3], *dictionary_buffers[3];
};

struct swl_arrow_page {
    struct swl_columns layout;
    size_t count, capacity;
    bool failed; /* for want of memory */
    struct swl_page_column columns[SWL_MOST_COLUMNS];

    void *memory;
    size_t memory_bytes;
    atomic_size_t members; /* the arrays that have yet to be released */
    struct swl_arrow_array *children[SWL_MOST_COLUMNS];
};

/* `capacity` is a multiple of 512. NULL when memory is out. */
struct swl_arrow_page *swl_page_new(struct swl_columns layout, size_t capacity);

/* Makes the kernel supply its memory now. */
void swl_page_touch(struct swl_arrow_page *page);

/* The place of `text` in that column's dictionary, to which it is added if it is new. */
int32_t swl_page_intern(struct swl_arrow_page *page, size_t column, const char *text);

static inline void swl_page_set_null(struct swl_arrow_page *page, size_t column, size_t row,
                                     bool null)
{
    page->columns[column].valid[row / 64] &= ~((uint64_t)null << row % 64);
}

/* The array takes over the page. */
void swl_page_export(struct swl_arrow_page *page, struct swl_arrow_array *out);

void swl_page_free(struct swl_arrow_page *page);

#endif
