/* Captures on one axis. Pairing, placement, selection and loss are decided here, and only here. */
#ifndef SWL_TIMELINE_TIMELINE_H
#define SWL_TIMELINE_TIMELINE_H

#include "base/error.h"
#include "capture/meta.h"
#include "capture/part.h"
#include "timeline/event.h"

struct swl_range {
    uint32_t first, last;
};

struct swl_ranges {
    const struct swl_range *items; /* none = all */
    size_t count;
};

struct swl_selection {
    bool has_from, has_to;
    int64_t from_ns, to_ns; /* from the start; negative, from the end */
    const uint32_t *lanes;  /* none = all */
    size_t lane_count;
    const char *name_glob, *category_glob; /* NULL = all */
    struct swl_ranges ranks, devices;
    const char *step; /* the span of one iteration; NULL = the usual names */
    bool has_steps;
    uint64_t first_step, end_step; /* the second is left out; UINT64_MAX = to the end */
    const char *by;                /* spans get a label for each value of this argument */
    /* Every `ns` of a walk is a tick. No track is placed, and the host's lanes are left out. */
    bool cycles;
};

static inline bool swl_ranges_hold(struct swl_ranges ranges, int64_t number)
{
    for (size_t i = 0; i < ranges.count; i++)
        if (number >= ranges.items[i].first && number <= ranges.items[i].last)
            return true;
    return !ranges.count;
}

typedef void swl_progress_fn(void *context, uint64_t done_bytes, uint64_t total_bytes);

struct swl_timeline_options {
    struct swl_selection selection;
    const char *barrier; /* the name of the span that joins hosts */
    bool separate_hosts; /* keep hosts that cannot be joined, each on its own clock; else refuse */
    bool tail_only;      /* walk only each lane's last chunk: enough for its state, and quick */
    bool tolerant;       /* another run's file, or a repeated rank, is a finding and is left out */
    bool keep_strangers; /* likewise, but it stays in: each input is wanted for its own sake */
    bool all_ranks;      /* missing ranks are a finding even if the input is a single file */
    const char *title;   /* what messages call a single input, instead of its path */
    const char *elf;     /* the image whose symbols name traced functions */
    swl_progress_fn *progress;
    void *progress_context;
};

struct swl_marker_totals {
    uint64_t kept, lost, evicted; /* emitted is their sum; kept is what the files hold */
    uint64_t lost_args;
    bool exact; /* if not, lower bounds */
};

struct swl_timeline_rank;
struct swl_timeline_device;
struct swl_clock;

struct swl_timeline_epoch {
    const struct swl_timeline_device *device;
    struct swl_epoch_meta meta;
    /* One; none for the host's clock; or one for each of the device's lanes, NULL if that is idle.
     */
    struct swl_clock **clocks;
    size_t clock_count;
    bool placed;                           /* all of its tracks are */
    uint64_t steps_back, ambiguous_stamps; /* among what the latest walk read */
};

struct swl_timeline_lane {
    uint32_t index; /* dense, from 0, in the order of rank, device, lane */
    const struct swl_timeline_device *device;
    struct swl_lane_meta meta; /* its name is never NULL */
    struct swl_marker_totals markers;
    bool selected;
    const struct swl_track *tracks;
    size_t track_count;
    /* As its last chunk left it. A dropped begin that is known comes as an open span. */
    uint32_t flags; /* SWL_LANE_* */
    uint32_t launch;
    uint32_t dropped_open;
    bool knows_dropped;
    struct swl_host_time drained; /* when its latest entry was found, on its own host's clock */
};

struct swl_timeline_device {
    const struct swl_timeline_rank *rank;
    struct swl_device_meta meta;
    bool finished, vanished;
    const struct swl_timeline_epoch *epochs;
    size_t epoch_count;
    const struct swl_timeline_lane *lanes;
    size_t lane_count;
};

struct swl_timeline_rank {
    size_t index; /* in the order of rank numbers */
    const char *path;
    const struct swl_part *parts; /* its files, oldest first */
    size_t part_count;
    struct swl_capture_meta meta;
    bool complete;
    struct swl_end_meta end;     /* if complete */
    struct swl_host_time last;   /* the runner's last sign of life, on its own host's clock */
    int64_t wall_offset_ns;      /* add it to a time on that clock for Unix time; 0 = unknown */
    int64_t monotonic_offset_ns; /* likewise for CLOCK_MONOTONIC outside any time namespace */
    const char *axis;            /* the instance that its placed times are on */
    int64_t join_error_ns;       /* what joining its host to the axis adds to every bound */
    struct swl_marker_totals markers;
    const struct swl_timeline_device *devices;
    size_t device_count;
};

enum swl_finding_kind {
    SWL_FINDING_LOSS,
    SWL_FINDING_DAMAGE,
    SWL_FINDING_INCOMPLETE,
    SWL_FINDING_CLOCK,      /* contradicting or ambiguous */
    SWL_FINDING_UNREADABLE, /* one of several inputs */
    SWL_FINDING_MISSING_RANK,
    SWL_FINDING_FOREIGN, /* another run's, or a repeat */
    SWL_FINDING_NOTE,    /* worth a warning, and no reason to doubt the capture */
};

struct swl_finding {
    enum swl_finding_kind kind;
    const char *text; /* names the thing, the cause and the remedy */
};

/* Read-only to its users. A walk may add findings and labels. */
struct swl_timeline {
    const struct swl_timeline_rank *ranks;
    size_t rank_count;
    const struct swl_timeline_lane *lanes;
    size_t lane_count;
    const struct swl_track *tracks;
    size_t track_count;
    const int32_t *missing_ranks;
    size_t missing_rank_count;
    const struct swl_finding *findings;
    size_t finding_count;
    size_t label_count, category_count;
    struct swl_marker_totals markers;
    bool one_axis;            /* all placed times may be compared */
    bool has_links;           /* of its own; launches are linked to their tasks too */
    bool assumed_one_host;    /* for want of a boot ID */
    int64_t begin_ns, end_ns; /* of all placed tracks on the first rank's axis, with until_ns */
    struct swl_selection selection;
};

/* Each input is a capture in any form that can be read, or a folder of them. */
int swl_timeline_open(const char *const *inputs, size_t input_count,
                      const struct swl_timeline_options *options, struct swl_timeline **out,
                      struct swl_error *error);

/* The same bytes under other options, even if they came through a pipe. Close this one first. */
int swl_timeline_reopen(const struct swl_timeline *timeline, struct swl_timeline_options options,
                        struct swl_timeline **out, struct swl_error *error);

/* Visits all that is selected. Spans that cross the window's edges come whole. Repeatable. */
int swl_timeline_walk(struct swl_timeline *timeline, const struct swl_visitor *visitor,
                      struct swl_error *error);

/* The same on all cores. What comes of it does not depend on their number. */
int swl_timeline_share(struct swl_timeline *timeline, const struct swl_sharer *sharer,
                       struct swl_error *error);

/* Lets later walks visit all names and categories, or again only the selected ones. */
void swl_timeline_select_names(struct swl_timeline *timeline, bool selects);

/*
 * The selected window on that track's clock; INT64_MIN and INT64_MAX where it has no edge. It
 * starts no earlier than what is retained, so that time with evicted children counts for nobody.
 */
void swl_timeline_window(const struct swl_timeline *timeline, const struct swl_track *track,
                         int64_t *from_ns, int64_t *to_ns);

/* The host times over which an epoch's clock stamped markers; without any, those of its facts. */
struct swl_host_range swl_timeline_stamped(const struct swl_timeline_epoch *epoch, size_t clock);

/* Fails, naming the device and the remedy, if a selected track is not timed. */
int swl_timeline_require_times(const struct swl_timeline *timeline, struct swl_error *error);

const char *swl_span_state_name(enum swl_span_state state);

void swl_timeline_close(struct swl_timeline *timeline);

#endif
