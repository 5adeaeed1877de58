/* What the parts of the page's writer share. All times are the chart's. */
#ifndef SWL_EXPORT_PAGE_PAGE_H
#define SWL_EXPORT_PAGE_PAGE_H

#include "export/export.h"
#include "export/page/shell.h"
#include "export/page/step_map.h"
#include "report/causes/diagnosis.h"
#include "report/summary/waits.h"

#define SWL_PAGE_MOST_NAMES 2000 /* in its table */
#define SWL_PAGE_LABEL_BYTES 1024
#define SWL_PAGE_PITCHES 64

struct swl_page_name {
    const struct swl_label *label; /* NULL until the page refers to it */
    bool listed, waits;
    struct swl_distribution lengths; /* if it is listed */
    int64_t outlier_ns;              /* longer spans are outliers; 0 = none is */
};

/* Where a cause is to be seen. Its spans there are kept exact. */
struct swl_page_evidence {
    int64_t from_ns, to_ns;
    int64_t marked_from_ns, marked_to_ns; /* the cause's own window */
    struct swl_where where, peer;         /* the second may be nowhere */
    const struct swl_strip *strip;        /* NULL: there is nothing to show */
    size_t bytes;
    bool cut_short;
};

struct swl_page_row_entry {
    uint32_t strip, kind, number, has_links;
    uint64_t items, bytes;
};

/* What one attempt at the rows has yielded. */
struct swl_page_fill {
    int64_t grain_ns;
    uint32_t most_levels; /* of each kind of row on a lane */
    struct swl_parcel parcel;
    SWL_ARRAY(struct swl_page_row_entry) rows;
    uint64_t merged, hidden;
};

struct swl_page {
    const struct swl_export *job;
    struct swl_error *error;
    struct swl_chart chart;
    struct swl_summary summary;
    struct swl_diagnosis diagnosis;
    struct swl_waits waits;
    json_t *verdict;
    struct swl_step_map step_map;
    SWL_ARRAY(struct swl_page_name) names; /* by label */
    struct swl_page_evidence evidence[SWL_MOST_CAUSES];
    size_t evidence_count;
    uint64_t events;
    /* The bytes that items would take, by the log2 of the time from one's end to the next one's. */
    double pitch_bytes[SWL_PAGE_PITCHES];
    struct swl_page_fill fill;
};

/* NULL when memory is out. */
static inline struct swl_page_name *swl_page_name(struct swl_page *page,
                                                  const struct swl_label *label)
{
    return swl_array_reserve(&page->names, (size_t)label->index + 1)
               ? &page->names.items[label->index]
               : NULL;
}

/* In this order. The first and the third walk the timeline. */
int swl_page_survey(struct swl_page *page);
void swl_page_find_evidence(struct swl_page *page);
int swl_page_fill(struct swl_page *page, size_t most_bytes);
void swl_page_write_report(struct swl_page *page, struct swl_output *output);

/* A name as a string, cut to SWL_PAGE_LABEL_BYTES. */
json_t *swl_page_short_text(const char *text);

/* A part of the report. */
void swl_page_write_lanes(const struct swl_page *page, struct swl_document *document);

#endif
