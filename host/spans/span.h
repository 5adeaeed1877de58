/* What the span engine yields: spans, samples and holes. */
#ifndef SWL_SPANS_SPAN_H
#define SWL_SPANS_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* One lane during one epoch. The engine only passes it on. */
struct swl_track;

enum swl_work_kind {
    SWL_FLOPS,
    SWL_BYTES,
    SWL_NO_WORK,
};

#define SWL_NAME_BITS 48 /* of 64; the others stand for categories */

/* One for each distinct pair of category and text, over all ranks. Both are valid UTF-8. */
struct swl_label {
    uint32_t index; /* dense, from 0; new ones may appear during a walk */
    uint32_t category_index;
    const char *text;
    const char *category;
    const char *by;                /* under --by, the value that its spans have; else NULL */
    const struct swl_label *plain; /* the first label with this text, in any category */
    uint8_t work;                  /* enum swl_work_kind: what it measures, as an argument */
    bool left_out;                 /* by the selection */
    /* A bit for each of the two indexes: where it is not in a set, neither is the index. */
    uint64_t name_bit, bits; /* the first, and both */
    /* Of a share's own label: the timeline's like it, once it is joined; and its visitor's notes.
     */
    const struct swl_label *common;
    void *notes[2];
};

/* Whether two labels, of which either may be a share's own, stand for the same. */
static inline bool swl_labels_alike(const struct swl_label *one, const struct swl_label *other)
{
    return !strcmp(one->text, other->text) && !strcmp(one->category, other->category) &&
           (one->by && other->by ? !strcmp(one->by, other->by) : one->by == other->by);
}

/* A stamp: as recorded, and where it lies. */
struct swl_moment {
    uint64_t ticks;
    int64_t ns;
};

/* From SWL_SPAN_PARTIAL on, the graver doubt comes first. */
enum swl_span_state {
    SWL_SPAN_CLOSED,
    SWL_SPAN_OPEN,      /* it runs to its track's until_ns */
    SWL_SPAN_CUT,       /* by a reset; it runs to the epoch's last stamp */
    SWL_SPAN_PARTIAL,   /* one end was lost or never seen; the nearest known stamp stands in */
    SWL_SPAN_UNCERTAIN, /* its halves may not belong together */
    SWL_SPAN_AMBIGUOUS, /* more than one wrap of the counter fits */
};

enum swl_span_kind {
    SWL_SPAN_NESTED,
    SWL_SPAN_KEYED,
    SWL_SPAN_INSTANT, /* begin and end are equal; it is no span in any count */
    SWL_SPAN_WAIT,    /* the collector waited for room; nests like any other */
    SWL_SPAN_HALF,    /* of a shared span. Visitors see the two joined, as a keyed span */
};

struct swl_argument {
    union {
        const struct swl_label *label; /* the same for the same text, in any category */
        uintptr_t number;              /* the recorder knows only this */
    };
    int64_t value;
};

/* One end of a link, as the span that it touches sees it. */
struct swl_link_end {
    uint64_t id; /* the same at both ends; unique in the timeline, and never 0 */
    const struct swl_label *label;
    bool outgoing;
};

/* Valid during the call that it is passed to. */
struct swl_span {
    const struct swl_track *track;
    const struct swl_label *label;
    enum swl_span_kind kind;
    enum swl_span_state state;
    uint32_t depth; /* nested spans around it; 0 for keyed ones */
    bool has_task;
    bool has_begin, has_end; /* whether that moment is a stamp of its own, or stands in */
    bool begin_ambiguous; /* it has no end, and more than one wrap of the counter fits its begin */
    uint64_t task;
    struct swl_moment begin, end; /* begin.ns <= end.ns; a child lies within its parent */
    int64_t error_ns;             /* bounds both ends on the axis; -1 if unplaced */
    int64_t inside_ns;            /* its length within the window */
    int64_t self_ns;              /* that, less its direct children's, selected by name or not */
    const struct swl_argument *arguments; /* no name twice */
    size_t argument_count;
    const struct swl_link_end *links; /* only of links whose both ends are in the walk */
    size_t link_count;
};

/* NULL if there is none. */
static inline const struct swl_argument *swl_argument_named(const struct swl_span *span,
                                                            const char *name)
{
    for (size_t i = 0; i < span->argument_count; i++)
        if (!strcmp(span->arguments[i].label->text, name))
            return &span->arguments[i];
    return NULL;
}

struct swl_sample {
    const struct swl_track *track;
    const struct swl_label *label;
    struct swl_moment at;
    int64_t value;
};

enum swl_hole_cause {
    SWL_HOLE_DROPPED, /* the ring was full */
    SWL_HOLE_CORRUPT, /* the ring held something else than records */
    SWL_HOLE_DAMAGED, /* a chunk of the capture is unreadable */
};

/* A stretch of a track of which not all is known. A track's holes do not overlap. */
struct swl_hole {
    const struct swl_track *track;
    enum swl_hole_cause cause;
    int64_t begin_ns, end_ns;
    uint64_t markers; /* how many are missing, if `counted` */
    bool counted;
    bool in_span; /* a nested span that began before it is still open */
};

/* Whether so long a stretch is in the window: touching its edge will do only without a length. */
static inline bool swl_is_within(int64_t from_ns, int64_t to_ns, int64_t begin_ns, int64_t end_ns)
{
    return begin_ns == end_ns ? begin_ns >= from_ns && begin_ns <= to_ns
                              : end_ns > from_ns && begin_ns < to_ns;
}

/* How much of that stretch lies in the window. */
static inline int64_t swl_inside_ns(int64_t from_ns, int64_t to_ns, int64_t begin_ns,
                                    int64_t end_ns)
{
    int64_t first_ns = begin_ns > from_ns ? begin_ns : from_ns;
    int64_t last_ns = end_ns < to_ns ? end_ns : to_ns;
    return last_ns > first_ns ? last_ns - first_ns : 0;
}

#endif
