/*
 * What the traces for Perfetto's viewer share. The timeline is dealt out to rows, on each of which
 * slices nest; a format only encodes them. All times are the chart's.
 */
#ifndef SWL_EXPORT_VIEWER_H
#define SWL_EXPORT_VIEWER_H

#include "export/chart.h"
#include "export/export.h"
#include "export/press.h"

/* In the order in which a strip's rows are shown. */
enum swl_row_kind {
    SWL_ROW_BOUND, /* a group's error bound over time */
    SWL_ROW_NESTED,
    SWL_ROW_OVERLAPPING,
    SWL_ROW_MISSING, /* holes and resets */
    SWL_ROW_COUNTER,
    SWL_ROW_KINDS,
};

struct swl_viewer_row {
    uint32_t id; /* from 1 */
    uint32_t order;
    enum swl_row_kind kind;
    const struct swl_group *group;
    char *title; /* add_row() may replace it with another allocated string */
};

/* Where each row of a batch is drawn. One of SWL_PHASE_START is a moment, at its `end_ns`. */
struct swl_slices {
    uint32_t group_index;
    struct swl_slice {
        int64_t begin_ns, end_ns;
        uint32_t row_id; /* 0: it is not drawn */
        bool nested;     /* its row is of SWL_ROW_NESTED */
        uint8_t phase;   /* enum swl_phase, as it is drawn */
    } all[SWL_BATCH_ROWS];
};

/* Failures go to the output's status. */
struct swl_encoder {
    void *context;
    uint64_t most_events; /* beyond which a browser is likely to run out of memory */
    void (*add_row)(void *context, struct swl_viewer_row *row);
    /*
     * May be NULL. Comes before a batch goes to the press, whose note starts with its slices. On a
     * nested row, one track's starts and ends come in the order of their times.
     */
    void (*prepare)(void *context, const struct swl_batch *batch, struct swl_slices *slices);
    void (*add_note)(void *context, const struct swl_viewer_row *row, const char *text,
                     int64_t begin_ns, int64_t end_ns);
    void (*add_value)(void *context, const struct swl_viewer_row *row, int64_t ns, int64_t value);
    /* A group comes after its rows, since its title gives their bound. */
    void (*add_group)(void *context, const struct swl_group *group, const char *rank,
                      const char *title);
};

int swl_viewer_walk(const struct swl_export *job, struct swl_chart *chart,
                    const struct swl_encoder *encoder, struct swl_press *press,
                    struct swl_error *error);

#endif
