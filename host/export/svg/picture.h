/*
 * A timeline reduced to what a picture of bounded size can show. A first walk lays out the rows and
 * a second fills them. Spans are shapes while the bytes last; the narrowest are merged into pixels.
 */
#ifndef SWL_EXPORT_SVG_PICTURE_H
#define SWL_EXPORT_SVG_PICTURE_H

#include "export/chart.h"

#define SWL_PICTURE_PIXELS 960 /* across the time axis */
#define SWL_PICTURE_ROWS 240
/* For the names that take the most time; the rest share one more. */
#define SWL_PICTURE_COLOURS 12
#define SWL_PICTURE_COUNTERS 3 /* of one strip */
#define SWL_MARK_PIXELS 4      /* the width of a merged mark */
#define SWL_COLUMN_PIXELS 6.4  /* the width that a letter may take */

/* Of two in one place, the later one shows. */
enum swl_mark {
    SWL_MARK_NONE,
    SWL_MARK_INSTANT,
    SWL_MARK_HOLE,
    SWL_MARK_UNFINISHED, /* a span in any state but closed */
    SWL_MARK_RESET,
    SWL_MARKS,
};

struct swl_pixel {
    union {
        struct {
            float busy; /* the share of it that merged spans cover */
            float lead; /* by how much its colour outweighs the others */
        };
        struct {
            float peak, last; /* of a counter's samples */
        };
    };
    uint8_t colour;
    bool used;
};

struct swl_picture_row {
    char *title; /* of a heading, a counter, or a band's first row; else NULL */
    bool heading, counter, starts_band;
    uint64_t merged_spans;
    int64_t least, most; /* of a counter */
    struct swl_pixel pixels[SWL_PICTURE_PIXELS];
    uint8_t marks[SWL_PICTURE_PIXELS / SWL_MARK_PIXELS];
};

/* What a strip has, and the rows that it gets. With too many strips, several share a band. */
struct swl_band {
    uint64_t depths; /* a bit for each that occurs */
    uint32_t levels, counter_count;
    const struct swl_label *counters[SWL_PICTURE_COUNTERS];
    uint32_t first_row, nested_rows, overlapping_rows, counter_rows;
    uint32_t sharers;
};

struct swl_shape {
    double left, right; /* in pixels */
    uint32_t row, row_count;
    uint8_t colour;
    enum swl_mark mark;
    char *caption, *tooltip; /* as XML; the caption is NULL where there is no room for it */
    float weight;            /* in its pixels, should it be merged; 0 if it is no span */
};

struct swl_arrow {
    const struct swl_label *label;
    double x[2];     /* from, to */
    uint32_t row[2]; /* likewise */
    bool seen[2];
};

struct swl_name_total {
    const struct swl_label *label; /* NULL if no span has it */
    double ns;
    uint8_t colour;
};

struct swl_picture {
    struct swl_chart chart;
    int64_t from_ns, to_ns;
    struct swl_band *bands; /* for each strip */
    struct swl_picture_row *rows;
    size_t row_count;
    uint32_t strips_per_band;
    SWL_ARRAY(struct swl_name_total) names; /* by label */
    const struct swl_label *legend[SWL_PICTURE_COLOURS];
    size_t name_count;
    SWL_ARRAY(struct swl_shape) shapes;
    SWL_ARRAY(struct swl_arrow) arrows;
    bool has_mark[SWL_MARKS];
    uint64_t spans, links, merged_spans;
    uint64_t hidden; /* spans and samples for which there is no row */
};

/* In this order, on a zeroed picture. Free it whatever they return. */
int swl_picture_lay_out(struct swl_picture *picture, struct swl_timeline *timeline,
                        struct swl_error *error);
int swl_picture_fill(struct swl_picture *picture, struct swl_timeline *timeline,
                     struct swl_error *error);

void swl_picture_free(struct swl_picture *picture);

static inline uint64_t swl_depth_bit(uint32_t depth)
{
    return (uint64_t)1 << SWL_MIN(depth, 63);
}

static inline double swl_picture_x(const struct swl_picture *picture, int64_t ns)
{
    int64_t inside_ns = SWL_MIN(SWL_MAX(ns, picture->from_ns), picture->to_ns) - picture->from_ns;
    return (double)inside_ns * SWL_PICTURE_PIXELS / (double)(picture->to_ns - picture->from_ns);
}

#endif
