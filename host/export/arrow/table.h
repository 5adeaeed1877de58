/* A timeline as tables. Each walks it once, and hands on pages as they fill. */
#ifndef SWL_EXPORT_ARROW_TABLE_H
#define SWL_EXPORT_ARROW_TABLE_H

#include "export/arrow/page.h"
#include "timeline/timeline.h"

/* Where a table's rows go. */
struct swl_pager {
    struct swl_arrow_page *page; /* the one being filled, or NULL */
    uint32_t turns;
    /* Takes over `page`, and puts an empty one there. Returns 0, or a code that ends the walk. */
    int (*turn)(struct swl_pager *pager);
    const atomic_bool *cancelled;
    struct swl_error *error;
};

struct swl_table {
    const char *name;
    struct swl_columns columns;
    /* Leaves the last rows in the pager's page. */
    int (*fill)(struct swl_timeline *timeline, struct swl_pager *pager);
};

extern const struct swl_table swl_span_table, swl_instant_table, swl_counter_table, swl_link_table;

/* Sees to it that the page has room for so many more rows, which are at most SWL_BATCH_ROWS. */
int swl_pager_make_room(struct swl_pager *pager, size_t rows);

/* These set a column in `rows` rows from the page's count on. A NULL text is null. */
void swl_put_numbers(struct swl_arrow_page *page, size_t column, size_t rows, int32_t number);
void swl_put_names(struct swl_arrow_page *page, size_t column, size_t rows, const char *text);
void swl_put_nulls(struct swl_arrow_page *page, size_t column, size_t rows);

/* Rank, device, epoch and lane, in four columns from `column` on. */
void swl_put_track(struct swl_arrow_page *page, size_t column, size_t rows,
                   const struct swl_track *track);

/* The same for one row. */
static inline void swl_put_wide(struct swl_arrow_page *page, size_t column, bool known,
                                uint64_t value)
{
    ((uint64_t *)page->columns[column].values)[page->count] = value;
    swl_page_set_null(page, column, page->count, !known);
}

#endif
