/* Spans of one track and one launch, as columns, in the order of their ends. */
#ifndef SWL_SPANS_BATCH_H
#define SWL_SPANS_BATCH_H

#include "base/array.h"
#include "base/hot.h"
#include "spans/span.h"

/* No power of two, so that the columns do not compete for the same sets of the cache. */
#define SWL_BATCH_ROWS 200

/* For those who ask, a nested span that has others inside takes a row at its start as well. */
enum swl_phase {
    SWL_PHASE_WHOLE,
    SWL_PHASE_START, /* its end, state and arguments are not known yet */
    SWL_PHASE_FINISH,
};

/* The small facts of a span, which travel as one word. */
struct swl_traits {
    union {
        uint64_t word;
        struct {
            uint32_t sort, place; /* the second is the last two members */
        };
        struct {
            uint8_t kind;     /* enum swl_span_kind */
            uint8_t state;    /* enum swl_span_state */
            uint8_t phase;    /* enum swl_phase */
            bool on_line : 1; /* its bound is not stored, since it follows from an error line */
            bool has_begin : 1, has_end : 1, begin_ambiguous : 1;
            bool has_arguments : 1;
            bool recurs : 1; /* a closed and selected span of its name lies within it */
            uint16_t depth;
            bool has_task;
        };
    };
};

#define SWL_TRAITS(...) ((struct swl_traits){ __VA_ARGS__ })

/* The bound of stamps on one linear piece of a clock. */
struct swl_error_line {
    uint64_t first_ticks;
    int64_t first_ns, slope; /* per tick, in units of 2^-32 ns */
};

static inline int64_t swl_error_line_at(const struct swl_error_line *line, uint64_t ticks)
{
    return line->first_ns +
           (int64_t)((__int128)(int64_t)(ticks - line->first_ticks) * line->slope >> 32);
}

/* Raw ticks, and what their holder knows of their time. */
struct swl_stamp {
    uint64_t ticks;
    union {
        struct {
            int64_t ns, error_ns; /* a reader: where it lies, and its bound or -1 */
        };
        struct {
            int64_t after_ns, by_ns; /* the recorder: the window in which it was published */
        };
    };
};

/* A column means what the member of struct swl_span does. */
struct swl_batch {
    const struct swl_track *track;
    uint32_t launch; /* the same for the same launch of the lane; 0 if none was marked */
    size_t count;
    const struct swl_label *label[SWL_BATCH_ROWS];
    struct swl_traits traits[SWL_BATCH_ROWS];
    uint64_t task[SWL_BATCH_ROWS];
    uint64_t begin_ticks[SWL_BATCH_ROWS], end_ticks[SWL_BATCH_ROWS];
    int64_t begin_ns[SWL_BATCH_ROWS], end_ns[SWL_BATCH_ROWS];
    int64_t error_ns[SWL_BATCH_ROWS]; /* read it through swl_batch_error_ns() */
    struct swl_error_line line;
    int64_t most_error_ns; /* no row's is greater */
    int64_t earliest_ns;   /* no row begins before it */
    int64_t inside_ns[SWL_BATCH_ROWS], self_ns[SWL_BATCH_ROWS];
    /* Of a nested span's inside_ns, what closed and selected spans of its category cover; and of
     * its name, if it `recurs`. */
    int64_t same_category_ns[SWL_BATCH_ROWS], same_name_ns[SWL_BATCH_ROWS];
    /* Of keyed spans alone: these add up to the time in which any was in flight on the track. */
    int64_t flight_ns[SWL_BATCH_ROWS];
    /* Of the rows that have arguments: read them through swl_batch_arguments(). */
    uint32_t first_argument[SWL_BATCH_ROWS], argument_count[SWL_BATCH_ROWS];
    SWL_ARRAY(struct swl_argument) arguments;
    /* NULL if no row has links; else first_link and link_count index it. */
    const struct swl_link_end *links;
    uint32_t first_link[SWL_BATCH_ROWS], link_count[SWL_BATCH_ROWS];
};

static inline void swl_batch_clear(struct swl_batch *batch)
{
    batch->count = batch->arguments.count = 0;
    batch->most_error_ns = -1;
    batch->earliest_ns = INT64_MAX;
}

static inline void swl_batch_set(struct swl_batch *batch, size_t row, const struct swl_label *label,
                                 struct swl_traits traits, uint64_t task, struct swl_stamp begin,
                                 struct swl_stamp end, int64_t inside_ns)
{
    batch->label[row] = label;
    batch->traits[row] = traits;
    batch->task[row] = task;
    batch->begin_ticks[row] = begin.ticks;
    batch->end_ticks[row] = end.ticks;
    batch->begin_ns[row] = begin.ns;
    batch->end_ns[row] = end.ns;
    batch->error_ns[row] = SWL_MAX(begin.error_ns, end.error_ns);
    batch->most_error_ns = SWL_MAX(batch->most_error_ns, batch->error_ns[row]);
    batch->earliest_ns = SWL_MIN(batch->earliest_ns, begin.ns);
    batch->inside_ns[row] = inside_ns;
    batch->self_ns[row] = 0;
}

/* Completes the next row with its arguments. False, and without them, when memory is out. */
static inline bool swl_batch_end_row(struct swl_batch *batch, const struct swl_argument *arguments,
                                     size_t count)
{
    bool fine = swl_array_reserve(&batch->arguments, batch->arguments.count + count);
    batch->traits[batch->count].has_arguments = fine && count;
    batch->first_argument[batch->count] = (uint32_t)batch->arguments.count;
    batch->argument_count[batch->count++] = (uint32_t)count;
    for (size_t i = 0; fine && i < count; i++)
        batch->arguments.items[batch->arguments.count++] = arguments[i];
    return fine;
}

/* Copies the rows' labels, traits, tasks and arguments, and maybe their stamps. False when memory
 * is out. */
bool swl_batch_copy(struct swl_batch *to, const struct swl_batch *from, bool with_stamps);

static inline int64_t swl_batch_error_ns(const struct swl_batch *batch, size_t row)
{
    if (!batch->traits[row].on_line)
        return batch->error_ns[row];
    return swl_error_line_at(&batch->line, batch->line.slope < 0 ? batch->begin_ticks[row]
                                                                 : batch->end_ticks[row]);
}

static inline size_t swl_batch_argument_count(const struct swl_batch *batch, size_t row)
{
    return batch->traits[row].has_arguments ? batch->argument_count[row] : 0;
}

/* NULL if it has none. */
static inline const struct swl_argument *swl_batch_arguments(const struct swl_batch *batch,
                                                             size_t row)
{
    return batch->traits[row].has_arguments ? batch->arguments.items + batch->first_argument[row]
                                            : NULL;
}

static inline struct swl_span swl_batch_span(const struct swl_batch *batch, size_t row)
{
    struct swl_traits traits = batch->traits[row];
    return (struct swl_span){
        .track = batch->track,
        .label = batch->label[row],
        .kind = (enum swl_span_kind)traits.kind,
        .state = (enum swl_span_state)traits.state,
        .depth = traits.depth,
        .has_task = traits.has_task,
        .has_begin = traits.has_begin,
        .has_end = traits.has_end,
        .begin_ambiguous = traits.begin_ambiguous,
        .task = batch->task[row],
        .begin = { batch->begin_ticks[row], batch->begin_ns[row] },
        .end = { batch->end_ticks[row], batch->end_ns[row] },
        .error_ns = swl_batch_error_ns(batch, row),
        .inside_ns = batch->inside_ns[row],
        .self_ns = batch->self_ns[row],
        .arguments = swl_batch_arguments(batch, row),
        .argument_count = swl_batch_argument_count(batch, row),
        .links = batch->links ? batch->links + batch->first_link[row] : NULL,
        .link_count = batch->links ? batch->link_count[row] : 0,
    };
}

#endif
