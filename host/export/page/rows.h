/*
 * A row of the page's timeline: items in their order of time, none over another, as bytes.
 * web/rows.js reads them. Neighbours that are narrow together become one merged item.
 *
 * An item is its flags, the gap since the last one's end, its length, its label, and then what its
 * flags call for, in their order. Numbers are LEB128, and signed ones zigzag.
 */
#ifndef SWL_EXPORT_PAGE_ROWS_H
#define SWL_EXPORT_PAGE_ROWS_H

#include "base/array.h"
#include "spans/span.h"

/* In the order in which a lane's rows are shown. */
enum swl_page_row_kind {
    SWL_PAGE_NESTED,
    SWL_PAGE_OVERLAPPING,
    SWL_PAGE_INSTANTS,
    SWL_PAGE_HOLES,
    SWL_PAGE_RESETS,
    SWL_PAGE_COUNTER,
};

enum swl_item_flag {
    SWL_ITEM_MERGED = 1,  /* see below */
    SWL_ITEM_CONTEXT = 2, /* track, bound + 1 and state, which hold until the next such item */
    SWL_ITEM_TASK = 4,
    SWL_ITEM_SELF = 8,       /* its self time */
    SWL_ITEM_ARGUMENTS = 16, /* how many; each one's label and value */
    SWL_ITEM_LINKS = 32,     /* how many; each one's id * 2, + 1 if it is outgoing */
    SWL_ITEM_TEXT = 64,      /* its length and its bytes */
    SWL_ITEM_OUTLIER = 128,
};

/*
 * A merged item has how many it holds, the sum of their lengths, the part of that which is its
 * label's, and a second label with its part. A counter's item ends with its value or, if it is
 * merged, with the least, the most and the last.
 */

#define SWL_MERGED_NAMES 6 /* that are followed; the two with most time are written */

struct swl_item {
    int64_t begin_ns, end_ns;      /* the chart's */
    const struct swl_label *label; /* NULL for a text */
    bool exact, outlier;           /* an exact one is never merged */
    const struct swl_span *span;   /* or: */
    const char *text;              /* or: */
    int64_t value;
};

/* A row starts with all zero. */
struct swl_item_context {
    uint32_t track, state;
    int64_t error_ns;
};

/* The items since the last that was written for good. While there is one, it is written too. */
struct swl_merger {
    uint64_t count;
    int64_t begin_ns, busy_ns;
    int64_t least, most, value;
    struct swl_merged_name {
        const struct swl_label *label;
        int64_t ns;             /* at least */
    } shares[SWL_MERGED_NAMES]; /* the largest first */
    /* The row as it was before them. */
    size_t bytes;
    int64_t end_ns;
    struct swl_item_context context;
};

struct swl_page_row {
    uint32_t strip, kind, number; /* a depth, a level, or a counter's label */
    uint64_t items, merged;       /* written; and spans or samples within merged items */
    bool has_links, out_of_memory;
    int64_t end_ns;
    struct swl_item_context context;
    struct swl_merger merger;
    const struct swl_label *named[2]; /* by the latest merged item; for the caller to clear */
    SWL_ARRAY(uint8_t) bytes;
};

/* Items that span less than `grain_ns` are merged. False if it was, so that nothing was written. */
bool swl_page_row_add(struct swl_page_row *row, const struct swl_item *item, int64_t grain_ns);

/* Writes what is being merged. */
void swl_page_row_finish(struct swl_page_row *row);

#endif
