/* Who had each core when, from the lanes that are tied to it. */
#ifndef SWL_TIMELINE_CORES_CORES_H
#define SWL_TIMELINE_CORES_CORES_H

#include "timeline/timeline.h"

#define SWL_MOST_TURNS 4194304u /* switches and interrupts, of all inputs together */

/* Where two overlap, the later kind has the core. */
enum swl_holder_kind {
    SWL_HOLDER_NONE, /* between two threads, or with none that is known */
    SWL_HOLDER_THREAD,
    SWL_HOLDER_INTERRUPT,
    SWL_HOLDER_UNKNOWN, /* markers are missing */
};

/* A stretch in which a core does not change hands. */
struct swl_stint {
    int64_t begin_ns, end_ns;
    const struct swl_label *label; /* the thread's name, or the interrupt's outermost span's */
    const struct swl_track *track; /* where the holder marks; may be NULL */
    enum swl_holder_kind kind;
    bool resumes; /* the holder had it before, and was only interrupted */
};

/* One core during one epoch. */
struct swl_core {
    uint32_t number;
    const struct swl_track *track;      /* one of those that are tied to it */
    SWL_ARRAY(struct swl_stint) stints; /* in order, with no time between them */
};

struct swl_cores {
    SWL_ARRAY(struct swl_core) all;
    struct swl_tenure *tenures; /* for each track, its own stints */
    size_t track_count;
};

/* Reads nothing, and finds none, unless a lane is tied to a core. Free it after a failure too. */
int swl_cores_gather(struct swl_timeline *timeline, struct swl_cores *cores,
                     struct swl_error *error);

/* How much of that stretch the track had a core for; -1 if that is not known. */
int64_t swl_cores_time_on(const struct swl_cores *cores, const struct swl_track *track,
                          int64_t begin_ns, int64_t end_ns);

/* Whether that is known of a span from its first stamp to its last. */
bool swl_cores_know(const struct swl_cores *cores, const struct swl_batch *batch, size_t row);

/* A stretch in which a track had no core, with the stints of the one that it had last. */
struct swl_absence {
    const struct swl_core *core;
    const struct swl_stint *first, *end;
    int64_t begin_ns, end_ns; /* the stints may reach beyond */
};

/* Start with `*at` zero. Yields those that begin within the stretch, and cuts them at its end. */
bool swl_cores_next_absence(const struct swl_cores *cores, const struct swl_track *track,
                            int64_t begin_ns, int64_t end_ns, size_t *at,
                            struct swl_absence *absence);

/* Whether that row is an outermost span, from inside which a track can be preempted. */
static inline bool swl_is_preemptible(struct swl_traits traits)
{
    return traits.kind == SWL_SPAN_NESTED && !traits.depth && traits.phase != SWL_PHASE_START &&
           traits.state <= SWL_SPAN_PARTIAL;
}

/* A thread's or an interrupt's name; that of its lane, where there is no scheduler. Or NULL. */
const char *swl_stint_name(const struct swl_stint *stint);

void swl_cores_free(struct swl_cores *cores);

#endif
