/* All that an open timeline holds, for the files of this folder. Its users see only `shown`. */
#ifndef SWL_TIMELINE_MODEL_H
#define SWL_TIMELINE_MODEL_H

#include "capture/catalog.h"
#include "input/input.h"
#include "spans/cursor.h"
#include "timeline/timeline.h"

struct swl_extent {
    int64_t begin_ns, end_ns;
};

/* Of an epoch's tracks that share its clock. */
struct swl_epoch_extent {
    struct swl_extent all;
    int64_t end_error_ns;
};

struct swl_chunk_place {
    size_t part;
    uint64_t offset;
};

/* What the headers of one track's chunks say. */
struct swl_survey {
    struct swl_chunk_place first; /* the first chunk with any stamp, or else the last */
    struct swl_chunk_place last;
    struct swl_markers_header last_header;
    struct swl_host_time last_written;
    uint64_t first_ticks;
    uint64_t chunks, bytes;
    uint32_t flags; /* of all of them together */
    bool stamped;
};

/* A track's private half. */
struct swl_trail {
    struct swl_survey survey;
    struct swl_scale scale;
    char *own_clock;                      /* the instance of a lane's own counter */
    bool has_open;                        /* its last chunk leaves spans open */
    bool ends_dropping;                   /* it lost markers after its last stamp */
    int64_t end_error_ns, until_error_ns; /* the bounds of those times; -1 if they are no stamps */
    int64_t dropped_until_ns;
    struct swl_placed dropped; /* the dropped begin that its last chunk tells of, if any */
    int64_t clock_end_ns;      /* the last stamp of the epoch's tracks that share its clock */
    bool needs_history;        /* a chunk does not read right without all those before it */
    int64_t retained_ns;       /* before this, evicted spans may have run */
    int64_t from_ns, to_ns;
};

/* A rank's private half. */
struct swl_rank_source {
    const struct swl_input *input;
    struct swl_catalog *catalog;
    SWL_ARRAY(struct swl_survey) surveys; /* until the tracks take them over */
    uint64_t bytes;
    size_t first_track, track_count;
    size_t host; /* ranks on one host have the same */
    bool has_links, has_shared;
    bool tails_in_doubt; /* damage may hide the last chunks of its lanes */
    bool left_out;
};

struct swl_host {
    size_t first_rank;
    const char *instance;
    struct swl_join *join;    /* NULL = it is an axis itself */
    struct swl_extent extent; /* of all that is on that axis */
    int64_t idle_ns;          /* where it lies if nothing was ever stamped */
};

struct swl_model {
    struct swl_timeline shown;
    struct swl_timeline_options options;
    struct swl_inputs *inputs;
    bool single_file, borrows_inputs;
    SWL_ARRAY(struct swl_rank_source) sources;
    SWL_ARRAY(struct swl_host) hosts;
    SWL_ARRAY(int32_t) missing_ranks;

    /* What `shown` points to. `sources` is parallel to `ranks`, and `trails` to `tracks`. */
    struct swl_timeline_rank *ranks;
    struct swl_timeline_device *devices;
    struct swl_timeline_epoch *epochs;
    struct swl_timeline_lane *lanes;
    struct swl_track *tracks;
    struct swl_trail *trails;
    struct swl_epoch_extent *epoch_extents; /* parallel to `epochs` */
    size_t device_count, epoch_count;

    struct swl_labels labels;
    SWL_ARRAY(struct swl_finding) findings;
    struct swl_map finding_texts;
    bool findings_lost; /* for want of memory */
    uint64_t total_bytes;
};

/* The steps of swl_timeline_open(), in their order. Each has a file of its name. */
int swl_ranks_gather(struct swl_model *model, bool single_file, struct swl_error *error);
int swl_tracks_build(struct swl_model *model, struct swl_error *error);
int swl_clocks_solve(struct swl_model *model, size_t rank_index, struct swl_error *error);
int swl_extents_measure(struct swl_model *model, size_t rank_index, struct swl_error *error);
int swl_axis_choose(struct swl_model *model, struct swl_error *error);
int swl_barrier_join(struct swl_model *model, struct swl_error *error); /* for swl_axis_choose() */
void swl_window_choose(struct swl_model *model);
int swl_step_window_choose(struct swl_model *model, struct swl_error *error);
void swl_doubts_gather(struct swl_model *model);
void swl_doubts_after_walk(struct swl_model *model);

static inline struct swl_name_scope swl_track_names(const struct swl_model *model,
                                                    const struct swl_track *track)
{
    return (struct swl_name_scope){ model->sources.items[track->lane->device->rank->index].catalog,
                                    &track->epoch->meta, (uint32_t)(track->epoch - model->epochs) };
}

/* NULL if that rank has no such track. */
const struct swl_track *swl_track_find(const struct swl_timeline_rank *rank, uint32_t device,
                                       uint32_t lane, uint32_t epoch);

static inline void swl_model_progress(const struct swl_model *model, uint64_t done_bytes)
{
    if (model->options.progress)
        model->options.progress(model->options.progress_context, done_bytes, model->total_bytes);
}

/* The host on whose clock a placed track's times are. */
static inline struct swl_host *swl_axis_of(const struct swl_model *model,
                                           const struct swl_track *track)
{
    struct swl_host *host =
        &model->hosts.items[model->sources.items[track->lane->device->rank->index].host];
    return host->join ? model->hosts.items : host;
}

static inline void swl_extent_widen(struct swl_extent *extent, int64_t begin_ns, int64_t end_ns)
{
    extent->begin_ns = SWL_MIN(extent->begin_ns, begin_ns);
    extent->end_ns = SWL_MAX(extent->end_ns, end_ns);
}

#endif
