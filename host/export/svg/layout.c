/* The first walk: what each strip holds, and from that the rows, the colours and the time axis. */
#include "export/svg/picture.h"

#include "base/text.h"
#include "export/caption.h"
#include "export/label_cache.h"
#include "timeline/cores/on_core.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ROWS_OF_A_KIND 8 /* in one band */
#define SHARED_BANDS 128

struct survey {
    struct swl_picture *picture;
    struct swl_error *error;
};

static bool add_to_total(struct swl_picture *picture, const struct swl_span *span)
{
    if (!swl_array_reserve(&picture->names, (size_t)span->label->index + 1))
        return false;
    struct swl_name_total *total = &picture->names.items[span->label->index];
    total->label = span->label;
    total->ns += (double)span->inside_ns;
    picture->spans++;
    return true;
}

static int survey_span(void *context, const struct swl_span *span, bool opened)
{
    struct survey *survey = context;
    struct swl_picture *picture = survey->picture;
    struct swl_strip *strip = swl_chart_strip(&picture->chart, span->track);
    struct swl_band *band = &picture->bands[strip->index];
    uint32_t level;
    (void)opened;
    swl_chart_cover(&picture->chart, swl_strip_time(strip, span->begin.ns),
                    swl_strip_time(strip, span->end.ns));
    strip->group->error_ns = SWL_MAX(strip->group->error_ns, span->error_ns);
    for (size_t i = 0; i < span->link_count; i++)
        picture->links += span->links[i].outgoing;
    if (span->kind == SWL_SPAN_INSTANT)
        return 0;
    if (span->kind != SWL_SPAN_KEYED)
        band->depths |= swl_depth_bit(span->depth);
    else if (swl_levels_take(&strip->levels, span->begin.ns, span->end.ns, &level))
        band->levels = SWL_MAX(band->levels, level + 1);
    else
        return swl_fail_memory(survey->error);
    return add_to_total(picture, span) ? 0 : swl_fail_memory(survey->error);
}

static int survey_sample(void *context, const struct swl_sample *sample)
{
    struct swl_picture *picture = ((struct survey *)context)->picture;
    const struct swl_strip *strip = swl_chart_strip(&picture->chart, sample->track);
    struct swl_band *band = &picture->bands[strip->index];
    int64_t ns = swl_strip_time(strip, sample->at.ns);
    swl_chart_cover(&picture->chart, ns, ns);
    for (uint32_t i = 0; i < band->counter_count; i++) {
        if (band->counters[i] == sample->label)
            return 0;
    }
    if (band->counter_count < SWL_PICTURE_COUNTERS)
        band->counters[band->counter_count++] = sample->label;
    return 0;
}

static int survey_hole(void *context, const struct swl_hole *hole)
{
    struct swl_chart *chart = &((struct survey *)context)->picture->chart;
    const struct swl_strip *strip = swl_chart_strip(chart, hole->track);
    swl_chart_cover(chart, swl_strip_time(strip, hole->begin_ns),
                    swl_strip_time(strip, hole->end_ns));
    return 0;
}

static void choose_colours(struct swl_picture *picture)
{
    struct swl_name_total *names = picture->names.items;
    for (size_t i = 0; i < picture->names.capacity; i++) {
        names[i].colour = SWL_PICTURE_COLOURS;
        picture->name_count += names[i].label != NULL;
    }
    for (uint8_t colour = 0; colour < SWL_PICTURE_COLOURS; colour++) {
        struct swl_name_total *longest = NULL;
        for (size_t i = 0; i < picture->names.capacity; i++) {
            bool candidate = names[i].label && names[i].colour == SWL_PICTURE_COLOURS;
            if (candidate && (!longest || names[i].ns > longest->ns))
                longest = &names[i];
        }
        if (!longest)
            return;
        longest->colour = colour;
        picture->legend[colour] = longest->label;
    }
}

/* At a `most` of 0, a band has one row: of its outermost spans, or else its overlapping ones. */
static uint32_t size_band(struct swl_band *band, uint32_t most)
{
    uint32_t depths = (uint32_t)__builtin_popcountll(band->depths);
    band->overlapping_rows = SWL_MIN(band->levels, most || depths ? most : 1);
    band->nested_rows = SWL_MAX(SWL_MIN(depths, most), depths || !band->levels ? 1 : 0);
    band->counter_rows = SWL_MIN(band->counter_count, most);
    return band->nested_rows + band->overlapping_rows + band->counter_rows;
}

static size_t size_bands(struct swl_picture *picture, uint32_t most)
{
    const struct swl_group *group = NULL;
    size_t rows = 0;
    for (size_t i = 0; i < picture->chart.strips.count; i++) {
        const struct swl_strip *strip = &picture->chart.strips.items[i];
        if (strip->lane->selected) {
            rows += size_band(&picture->bands[i], most) + (strip->group != group);
            group = strip->group;
        }
    }
    return rows;
}

/* These take the title, and are false if it is NULL. */
static bool add_heading(struct swl_picture *picture, char *title)
{
    struct swl_picture_row *row = &picture->rows[picture->row_count++];
    row->heading = true;
    return (row->title = title);
}

static bool start_band(struct swl_picture *picture, char *title)
{
    struct swl_picture_row *row = &picture->rows[picture->row_count];
    row->starts_band = true;
    return (row->title = title);
}

static char *title_group(const struct swl_chart *chart, const struct swl_group *group)
{
    char *title = swl_caption_group(group);
    if (!title || chart->timeline->rank_count == 1)
        return title;
    char *rank = swl_caption_rank(chart, group->device->rank);
    char *both = rank ? swl_text_format("%s / %s", rank, title) : NULL;
    free(rank);
    free(title);
    return both;
}

static bool add_band(struct swl_picture *picture, const struct swl_strip *strip)
{
    struct swl_band *band = &picture->bands[strip->index];
    bool added = start_band(picture, swl_caption_lane(strip->lane));
    band->first_row = (uint32_t)picture->row_count;
    band->sharers = 1;
    picture->row_count += band->nested_rows + band->overlapping_rows;
    for (uint32_t i = 0; added && i < band->counter_rows; i++) {
        struct swl_picture_row *row = &picture->rows[picture->row_count++];
        row->counter = true;
        row->least = INT64_MAX;
        row->most = INT64_MIN;
        added = (row->title = strdup(band->counters[i]->text));
    }
    return added;
}

static bool add_own_bands(struct swl_picture *picture)
{
    const struct swl_group *group = NULL;
    for (size_t i = 0; i < picture->chart.strips.count; i++) {
        const struct swl_strip *strip = &picture->chart.strips.items[i];
        if (!strip->lane->selected)
            continue;
        if (strip->group != group &&
            !add_heading(picture, title_group(&picture->chart, strip->group)))
            return false;
        group = strip->group;
        if (!add_band(picture, strip))
            return false;
    }
    return true;
}

static long long rank_number(const struct swl_timeline_lane *lane)
{
    const struct swl_timeline_rank *rank = lane->device->rank;
    return rank->meta.rank >= 0 ? rank->meta.rank : (long long)rank->index;
}

static char *title_shared_band(const struct swl_timeline_lane *first,
                               const struct swl_timeline_lane *last, bool one_rank)
{
    char rank[32] = "";
    if (first->device->rank != last->device->rank)
        return swl_text_format("ranks %lld–%lld", rank_number(first), rank_number(last));
    if (!one_rank)
        snprintf(rank, sizeof rank, "rank %lld, ", rank_number(first));
    if (first->device != last->device)
        return swl_text_format("%sdevices %u, …, %u", rank, first->meta.device, last->meta.device);
    if (first == last)
        return swl_text_format("%slane %u", rank, first->meta.lane);
    return swl_text_format("%slanes %u–%u", rank, first->meta.lane, last->meta.lane);
}

static bool share_band(struct swl_picture *picture, const uint32_t *members, uint32_t count)
{
    const struct swl_strip *strips = picture->chart.strips.items;
    for (uint32_t i = 0; i < count; i++) {
        picture->bands[members[i]].first_row = (uint32_t)picture->row_count;
        picture->bands[members[i]].sharers = count;
    }
    bool titled = start_band(picture, title_shared_band(strips[members[0]].lane,
                                                        strips[members[count - 1]].lane,
                                                        picture->chart.timeline->rank_count == 1));
    picture->row_count++;
    return titled;
}

/* Placed and unplaced strips never share a band. `members` has room for all strips. */
static bool add_shared_bands(struct swl_picture *picture, bool placed, uint32_t *members)
{
    uint32_t count = 0, per_band = picture->strips_per_band;
    int64_t error_ns = 0;
    for (uint32_t i = 0; i < picture->chart.strips.count; i++) {
        const struct swl_strip *strip = &picture->chart.strips.items[i];
        if (strip->lane->selected && !strip->group->unplaced == placed) {
            members[count++] = i;
            error_ns = SWL_MAX(error_ns, strip->group->error_ns);
        }
    }
    if (!count)
        return true;
    bool added = add_heading(picture, placed ? swl_text_format("on the axis (error bound ±%s)",
                                                               swl_show_bound(error_ns).text)
                                             : strdup("unplaced: each epoch starts at 0"));
    for (uint32_t i = 0; added && i < count; i += per_band)
        added = share_band(picture, members + i, SWL_MIN(per_band, count - i));
    return added;
}

static bool add_rows(struct swl_picture *picture)
{
    picture->strips_per_band = 1;
    for (uint32_t most = MOST_ROWS_OF_A_KIND + 1; most--;) {
        if (size_bands(picture, most) <= SWL_PICTURE_ROWS)
            return add_own_bands(picture);
    }
    uint32_t selected = 0;
    for (size_t i = 0; i < picture->chart.strips.count; i++)
        selected += picture->chart.strips.items[i].lane->selected;
    picture->strips_per_band = (selected + SHARED_BANDS - 1) / SHARED_BANDS;
    uint32_t *members = calloc((size_t)selected + 1, sizeof *members);
    bool added = members && add_shared_bands(picture, true, members) &&
                 add_shared_bands(picture, false, members);
    free(members);
    return added;
}

int swl_picture_lay_out(struct swl_picture *picture, struct swl_timeline *timeline,
                        struct swl_error *error)
{
    struct survey survey = { picture, error };
    struct swl_visitor visitor = { .context = &survey,
                                   .span = survey_span,
                                   .sample = survey_sample,
                                   .hole = survey_hole,
                                   .wants_links = true,
                                   .wants_launches = true };
    if (!swl_chart_init(&picture->chart, timeline) ||
        !(picture->bands = calloc(picture->chart.strips.count + 1, sizeof *picture->bands)) ||
        !(picture->rows = calloc(SWL_PICTURE_ROWS, sizeof *picture->rows)))
        return swl_fail_memory(error);
    int rc = swl_timeline_walk_on_core(timeline, &visitor, true, error);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < picture->chart.strips.count; i++)
        swl_levels_free(&picture->chart.strips.items[i].levels);
    if (!swl_chart_extent(&picture->chart, &picture->from_ns, &picture->to_ns))
        picture->from_ns = picture->to_ns = 0;
    picture->to_ns = SWL_MAX(picture->to_ns, picture->from_ns + 1);
    choose_colours(picture);
    return add_rows(picture) ? 0 : swl_fail_memory(error);
}

void swl_picture_free(struct swl_picture *picture)
{
    for (size_t i = 0; picture->rows && i < SWL_PICTURE_ROWS; i++)
        free(picture->rows[i].title);
    for (size_t i = 0; i < picture->shapes.count; i++) {
        free(picture->shapes.items[i].caption);
        free(picture->shapes.items[i].tooltip);
    }
    free(picture->shapes.items);
    free(picture->arrows.items);
    free(picture->names.items);
    free(picture->rows);
    free(picture->bands);
    swl_chart_free(&picture->chart);
}
