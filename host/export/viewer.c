#include "export/viewer.h"

#include "base/map.h"
#include "base/text.h"
#include "export/caption.h"
#include "export/label_cache.h"
#include "timeline/cores/on_core.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_DEPTH 500 /* the importer garbles slices that nest deeper than 512 */
#define BOUND_STEPS 128

struct track_state {
    uint32_t nested_id;
    int64_t now_ns;                 /* of the last event on that row */
    uint32_t overlapping_id, level; /* of the last such row used */
};

struct viewer {
    struct swl_chart *chart;
    const struct swl_encoder *encoder;
    struct swl_press *press;
    struct swl_output *output; /* the press's */
    struct track_state *tracks;
    int64_t **bounds;       /* for each group: its spans' largest error in each step of time */
    unsigned step_bits;     /* a step is 2 to this many nanoseconds */
    SWL_ARRAY(void *) rows; /* of the current rank */
    struct swl_map row_numbers;
    uint32_t last_row_id;
    size_t tracks_done, groups_done;
    uint64_t events;
};

/* Takes the title. */
static const struct swl_viewer_row *add_row(struct viewer *viewer, const struct swl_group *group,
                                            uint32_t strip, enum swl_row_kind kind, char *title)
{
    struct swl_viewer_row *row = title ? malloc(sizeof *row) : NULL;
    void **place = row ? swl_array_push(&viewer->rows) : NULL;
    if (!place) {
        free(row);
        free(title);
        swl_output_fail_memory(viewer->output);
        return NULL;
    }
    *row = (struct swl_viewer_row){ ++viewer->last_row_id, strip * SWL_ROW_KINDS + kind, kind,
                                    group, title };
    *place = row;
    viewer->encoder->add_row(viewer->encoder->context, row);
    return viewer->output->status ? NULL : row;
}

static char *title_row(const struct swl_strip *strip, enum swl_row_kind kind, const char *counter)
{
    static const char *const suffixes[] = {
        [SWL_ROW_NESTED] = "",
        [SWL_ROW_OVERLAPPING] = " (overlapping)",
        [SWL_ROW_MISSING] = " (missing)",
        [SWL_ROW_COUNTER] = ": ",
    };
    char *lane = swl_caption_lane(strip->lane);
    char *title = lane ? swl_text_format("%s%s%s", lane, suffixes[kind], counter) : NULL;
    free(lane);
    return title;
}

/* `number` tells a strip's rows of one kind apart. NULL if the output has failed. */
static const struct swl_viewer_row *find_row(struct viewer *viewer, const struct swl_strip *strip,
                                             enum swl_row_kind kind, uint32_t number,
                                             const char *counter)
{
    uint64_t key = (uint64_t)kind << 32 | number;
    uint32_t known = swl_map_get(&viewer->row_numbers, strip->index, key);
    if (known != SWL_MAP_NONE)
        return viewer->rows.items[known];
    const struct swl_viewer_row *row =
        add_row(viewer, strip->group, strip->index, kind, title_row(strip, kind, counter));
    if (row &&
        !swl_map_put(&viewer->row_numbers, strip->index, key, (uint32_t)viewer->rows.count - 1)) {
        swl_output_fail_memory(viewer->output);
        return NULL;
    }
    return row;
}

static void free_rows(struct viewer *viewer)
{
    for (size_t i = 0; i < viewer->rows.count; i++) {
        struct swl_viewer_row *row = viewer->rows.items[i];
        free(row->title);
        free(row);
    }
    viewer->rows.count = 0;
    swl_map_free(&viewer->row_numbers);
}

/* 0 if the output has failed. */
static uint32_t find_row_id(struct viewer *viewer, const struct swl_strip *strip,
                            enum swl_row_kind kind, uint32_t number)
{
    const struct swl_viewer_row *row = find_row(viewer, strip, kind, number, "");
    return row ? row->id : 0;
}

static uint32_t overlapping_row_id(struct viewer *viewer, struct swl_strip *strip,
                                   struct track_state *track, int64_t begin_ns, int64_t end_ns)
{
    uint32_t level;
    if (!swl_levels_take(&strip->levels, begin_ns, end_ns, &level)) {
        swl_output_fail_memory(viewer->output);
        return 0;
    }
    if (!track->overlapping_id || level != track->level)
        track->overlapping_id = find_row_id(viewer, strip, SWL_ROW_OVERLAPPING, level);
    track->level = level;
    return track->overlapping_id;
}

/* Whether it is drawn on its lane's nested row, where that has reached `now_ns`. */
static inline bool nests(const struct swl_traits *traits, int64_t begin_ns, int64_t now_ns)
{
    /* A span whose begin was never seen is only known once those inside it are written. */
    return traits->kind != SWL_SPAN_KEYED && traits->depth < MOST_DEPTH &&
           (begin_ns >= now_ns || traits->phase != SWL_PHASE_WHOLE);
}

/* What a batch's slices cover, and how many of them are only starts. */
struct reach {
    int64_t first_ns, last_ns;
    size_t starts;
};

static struct reach deal(struct viewer *viewer, struct swl_strip *strip,
                         const struct swl_batch *batch, struct swl_slices *slices)
{
    struct track_state *track = &viewer->tracks[batch->track->index];
    int64_t zero_ns = strip->group->zero_ns, now_ns = track->now_ns;
    struct reach reach = { INT64_MAX, 0, 0 };
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const struct swl_traits *traits = &batch->traits[i];
        struct swl_slice *slice = &slices->all[i];
        int64_t begin_ns = batch->begin_ns[i] - zero_ns, end_ns = batch->end_ns[i] - zero_ns;
        if (SWL_RARELY(begin_ns < reach.first_ns))
            reach.first_ns = begin_ns = SWL_MAX(begin_ns, 0);
        slice->begin_ns = begin_ns;
        if (nests(traits, begin_ns, now_ns)) {
            slice->row_id = SWL_RARELY(!track->nested_id)
                                ? track->nested_id = find_row_id(viewer, strip, SWL_ROW_NESTED, 0)
                                : track->nested_id;
            slice->nested = true;
            slice->end_ns = now_ns = SWL_MAX(now_ns, end_ns);
            slice->phase = traits->phase;
            reach.starts += traits->phase == SWL_PHASE_START;
        } else {
            slice->nested = false;
            slice->row_id = traits->phase == SWL_PHASE_START
                                ? 0
                                : overlapping_row_id(viewer, strip, track, batch->begin_ns[i],
                                                     batch->end_ns[i]);
            slice->end_ns = SWL_MAX(end_ns, 0);
            slice->phase = traits->phase == SWL_PHASE_START ? SWL_PHASE_START : SWL_PHASE_WHOLE;
            reach.last_ns = SWL_MAX(reach.last_ns, end_ns);
        }
    }
    track->now_ns = now_ns;
    reach.last_ns = SWL_MAX(reach.last_ns, now_ns);
    return reach;
}

static inline size_t step_of(const struct viewer *viewer, int64_t ns)
{
    return (size_t)SWL_MIN(ns >> viewer->step_bits, BOUND_STEPS - 1);
}

static void note_bound(struct viewer *viewer, int64_t *steps, int64_t ns, int64_t error_ns)
{
    steps[step_of(viewer, ns)] = SWL_MAX(steps[step_of(viewer, ns)], error_ns);
}

/* Notes the slices' bounds: as one, if they lie within one step. */
static void note_bounds(struct viewer *viewer, const struct swl_group *group,
                        const struct swl_batch *batch, const struct swl_slices *slices,
                        int64_t first_ns, int64_t last_ns)
{
    int64_t error_ns = batch->most_error_ns, **steps = &viewer->bounds[group->index];
    if (error_ns <= 0)
        return;
    if (!*steps && !(*steps = calloc(BOUND_STEPS, sizeof **steps))) {
        swl_output_fail_memory(viewer->output);
    } else if (step_of(viewer, first_ns) == step_of(viewer, last_ns)) {
        note_bound(viewer, *steps, first_ns, error_ns);
    } else {
        for (size_t i = 0; i < batch->count; i++) {
            note_bound(viewer, *steps, slices->all[i].begin_ns, swl_batch_error_ns(batch, i));
            note_bound(viewer, *steps, slices->all[i].end_ns, swl_batch_error_ns(batch, i));
        }
    }
}

static int on_batch(void *context, const struct swl_batch *batch)
{
    struct viewer *viewer = context;
    struct swl_strip *strip = swl_chart_strip(viewer->chart, batch->track);
    struct swl_slices *slices = swl_press_note(viewer->press);
    struct reach reach = deal(viewer, strip, batch, slices);
    slices->group_index = strip->group->index;
    swl_chart_cover(viewer->chart, reach.first_ns, reach.last_ns);
    note_bounds(viewer, strip->group, batch, slices, reach.first_ns, reach.last_ns);
    viewer->events += batch->count - reach.starts;
    if (viewer->encoder->prepare)
        viewer->encoder->prepare(viewer->encoder->context, batch, slices);
    if (!viewer->output->status)
        swl_press_add(viewer->press, batch);
    return viewer->output->status;
}

static int on_sample(void *context, const struct swl_sample *sample)
{
    struct viewer *viewer = context;
    const struct swl_strip *strip = swl_chart_strip(viewer->chart, sample->track);
    const struct swl_viewer_row *row =
        find_row(viewer, strip, SWL_ROW_COUNTER, sample->label->index, sample->label->text);
    int64_t ns = swl_strip_time(strip, sample->at.ns);
    if (row)
        viewer->encoder->add_value(viewer->encoder->context, row, ns, sample->value);
    swl_chart_cover(viewer->chart, ns, ns);
    viewer->events++;
    swl_press_go_on(viewer->press);
    return viewer->output->status;
}

static void add_note(struct viewer *viewer, const struct swl_track *track, const char *text,
                     int64_t begin_ns, int64_t end_ns)
{
    const struct swl_strip *strip = swl_chart_strip(viewer->chart, track);
    const struct swl_viewer_row *row = find_row(viewer, strip, SWL_ROW_MISSING, 0, "");
    if (row)
        viewer->encoder->add_note(viewer->encoder->context, row, text,
                                  swl_strip_time(strip, begin_ns), swl_strip_time(strip, end_ns));
    viewer->events++;
    swl_press_go_on(viewer->press);
}

static int on_hole(void *context, const struct swl_hole *hole)
{
    struct viewer *viewer = context;
    char *text = swl_caption_hole(hole);
    if (!text)
        return swl_output_fail_memory(viewer->output);
    add_note(viewer, hole->track, text, hole->begin_ns, hole->end_ns);
    free(text);
    return viewer->output->status;
}

static void end_track(struct viewer *viewer, const struct swl_track *track)
{
    const char *reset = swl_chart_reset(viewer->chart, track);
    if (reset)
        add_note(viewer, track, reset, track->until_ns, track->until_ns);
    swl_levels_free(&swl_chart_strip(viewer->chart, track)->levels);
}

/* Samples lie within what was exported, so that they do not stretch the viewer's axis. */
static void add_bounds(struct viewer *viewer, struct swl_group *group, const int64_t *steps)
{
    const struct swl_viewer_row *row =
        add_row(viewer, group, 0, SWL_ROW_BOUND, strdup("error bound, ns"));
    int64_t shown_ns = 0;
    for (int64_t step = 0; row && step < BOUND_STEPS; step++) {
        int64_t bound_ns = swl_round_bound(steps[step]);
        if (!bound_ns || (bound_ns <= shown_ns && bound_ns > shown_ns - shown_ns / 4))
            continue;
        int64_t ns = SWL_MAX(step << viewer->step_bits, viewer->chart->first_ns);
        viewer->encoder->add_value(viewer->encoder->context, row, ns, shown_ns = bound_ns);
        group->error_ns = SWL_MAX(group->error_ns, bound_ns);
    }
}

static void end_group(struct viewer *viewer, struct swl_group *group)
{
    int64_t **steps = &viewer->bounds[group->index];
    if (*steps)
        add_bounds(viewer, group, *steps);
    free(*steps);
    *steps = NULL;
    char *rank = swl_caption_rank(viewer->chart, group->device->rank);
    char *title = swl_caption_group(group);
    if (rank && title)
        viewer->encoder->add_group(viewer->encoder->context, group, rank, title);
    else
        swl_output_fail_memory(viewer->output);
    free(rank);
    free(title);
}

static int on_rank_done(void *context, size_t rank)
{
    struct viewer *viewer = context;
    const struct swl_timeline *timeline = viewer->chart->timeline;
    struct swl_group *groups = viewer->chart->groups.items;
    while (viewer->tracks_done < timeline->track_count &&
           timeline->tracks[viewer->tracks_done].lane->device->rank->index <= rank)
        end_track(viewer, &timeline->tracks[viewer->tracks_done++]);
    while (viewer->groups_done < viewer->chart->groups.count &&
           groups[viewer->groups_done].device->rank->index <= rank)
        end_group(viewer, &groups[viewer->groups_done++]);
    free_rows(viewer);
    swl_press_go_on(viewer->press);
    return viewer->output->status;
}

/* As --from and --to take it. */
static char *format_time(int64_t ns)
{
    static const char *const units[] = { "ns", "us", "ms", "s" };
    size_t unit = 0;
    for (; unit + 1 < SWL_COUNT(units) && ns % 1000 == 0; unit++)
        ns /= 1000;
    return swl_text_format("%" PRId64 "%s", ns, units[unit]);
}

static void warn_if_too_big(const struct viewer *viewer, const struct swl_warner *warner)
{
    uint64_t most = viewer->encoder->most_events;
    int64_t from_ns, to_ns, round_ns = 1;
    if (viewer->events <= most || !swl_chart_extent(viewer->chart, &from_ns, &to_ns))
        return;
    int64_t length_ns = (to_ns - from_ns) / (int64_t)(2 * viewer->events / most) + 1;
    while (round_ns <= length_ns / 100)
        round_ns *= 10;
    from_ns -= from_ns % round_ns;
    char *from = format_time(from_ns), *to = format_time(from_ns + length_ns / round_ns * round_ns);
    if (from && to)
        swl_warn(warner,
                 "the trace has %s events, and a viewer in a browser is likely to run out of "
                 "memory beyond %s; export a window, such as --from %s --to %s, or fewer lanes "
                 "with --lane",
                 swl_show_count(viewer->events).text, swl_show_count(most).text, from, to);
    free(from);
    free(to);
}

static unsigned choose_step_bits(const struct swl_chart *chart)
{
    int64_t length_ns = chart->axis ? chart->timeline->end_ns - chart->base_ns : 0;
    unsigned bits = 0;
    while (length_ns >> bits >= BOUND_STEPS)
        bits++;
    return bits;
}

int swl_viewer_walk(const struct swl_export *job, struct swl_chart *chart,
                    const struct swl_encoder *encoder, struct swl_press *press,
                    struct swl_error *error)
{
    struct viewer viewer = {
        .chart = chart,
        .encoder = encoder,
        .press = press,
        .output = swl_press_output(press),
        .tracks = calloc(job->timeline->track_count + 1, sizeof *viewer.tracks),
        .bounds = calloc(chart->groups.count + 1, sizeof *viewer.bounds),
        .step_bits = choose_step_bits(chart),
    };
    struct swl_visitor visitor = {
        .context = &viewer,
        .batch = on_batch,
        .sample = on_sample,
        .hole = on_hole,
        .rank_done = on_rank_done,
        .wants_starts = true,
        .wants_links = true,
        .wants_launches = true,
    };
    int rc = viewer.tracks && viewer.bounds
                 ? swl_timeline_walk_on_core(job->timeline, &visitor, true, error)
                 : swl_fail_memory(error);
    if (rc >= 0)
        warn_if_too_big(&viewer, job->warner);
    for (size_t i = 0; viewer.bounds && i < chart->groups.count; i++)
        free(viewer.bounds[i]);
    free_rows(&viewer);
    free(viewer.rows.items);
    free(viewer.bounds);
    free(viewer.tracks);
    return rc;
}
