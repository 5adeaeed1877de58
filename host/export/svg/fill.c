/* The second walk: shapes, merged pixels and arrows, within the bytes that a picture may take. */
#include "export/svg/picture.h"

#include "base/map.h"
#include "export/caption.h"
#include "export/svg/xml.h"
#include "timeline/cores/on_core.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What svg.c prints at most. With 500 kB for its frame and its arrows, they stay under 5 MB. */
#define SHAPES_AND_ROWS_BYTES 4300000
#define ROW_BYTES ((SWL_PICTURE_PIXELS + SWL_PICTURE_PIXELS / SWL_MARK_PIXELS) * 11)
#define SHAPE_BYTES 112
#define CAPTION_BYTES 48
#define MOST_ARROWS 400

#define LEAST_CAPTION_COLUMNS 4
#define MOST_TOOLTIP_ARGUMENTS 16

struct filling {
    struct swl_picture *picture;
    struct swl_error *error;
    double least_pixels; /* narrower shapes are merged */
    size_t shape_bytes;
    uint64_t link_stride; /* one in so many links is drawn */
    struct swl_map arrow_numbers;
};

static size_t pixel_at(double x)
{
    return (size_t)SWL_MIN(x, SWL_PICTURE_PIXELS - 1);
}

/* A weighted majority vote: a colour that covers more than all the others together wins. */
static void tint(struct swl_pixel *pixel, uint8_t colour, float amount)
{
    pixel->lead += pixel->colour == colour ? amount : -amount;
    if (pixel->lead < 0 || !pixel->used) {
        pixel->lead = __builtin_fabsf(pixel->lead);
        pixel->colour = colour;
    }
    pixel->busy += amount;
    pixel->used = true;
}

static void merge(struct swl_picture *picture, const struct swl_shape *shape)
{
    struct swl_picture_row *row = &picture->rows[shape->row];
    size_t first = pixel_at(shape->left), last = pixel_at(shape->right);
    for (size_t x = first / SWL_MARK_PIXELS; shape->mark && x <= last / SWL_MARK_PIXELS; x++)
        row->marks[x] = (uint8_t)SWL_MAX(row->marks[x], shape->mark);
    if (shape->weight == 0)
        return;
    for (size_t x = first; x <= last; x++) {
        double covered = SWL_MIN(shape->right, (double)x + 1) - SWL_MAX(shape->left, (double)x);
        tint(&row->pixels[x], shape->colour, (float)covered * shape->weight);
    }
    row->merged_spans++;
    picture->merged_spans++;
}

/* A mark says more than its width, and is merged as late as a span this wide would be. */
static bool stays_apart(const struct filling *filling, const struct swl_shape *shape)
{
    static const double worth_pixels[SWL_MARKS] = {
        [SWL_MARK_INSTANT] = 2,
        [SWL_MARK_HOLE] = 20,
        [SWL_MARK_UNFINISHED] = 200,
        [SWL_MARK_RESET] = 200,
    };
    if (!shape->mark && shape->weight < 1)
        return false;
    return SWL_MAX(shape->right - shape->left, worth_pixels[shape->mark]) >= filling->least_pixels;
}

static size_t bytes_of(const struct swl_shape *shape)
{
    return SHAPE_BYTES + strlen(shape->tooltip) +
           (shape->caption ? CAPTION_BYTES + strlen(shape->caption) : 0);
}

static void merge_narrowest(struct filling *filling)
{
    struct swl_picture *picture = filling->picture;
    size_t kept = 0;
    filling->least_pixels *= 1.25;
    for (size_t i = 0; i < picture->shapes.count; i++) {
        struct swl_shape *shape = &picture->shapes.items[i];
        if (stays_apart(filling, shape)) {
            picture->shapes.items[kept++] = *shape;
            continue;
        }
        filling->shape_bytes -= bytes_of(shape);
        merge(picture, shape);
        free(shape->caption);
        free(shape->tooltip);
    }
    picture->shapes.count = kept;
}

/* Takes the shape's texts. */
static int keep(struct filling *filling, const struct swl_shape *shape)
{
    struct swl_picture *picture = filling->picture;
    struct swl_shape *place = shape->tooltip ? swl_array_push(&picture->shapes) : NULL;
    if (!place) {
        free(shape->caption);
        free(shape->tooltip);
        return swl_fail_memory(filling->error);
    }
    *place = *shape;
    filling->shape_bytes += bytes_of(shape);
    while (filling->shape_bytes + picture->row_count * ROW_BYTES > SHAPES_AND_ROWS_BYTES)
        merge_narrowest(filling);
    return 0;
}

static size_t columns_in(const struct swl_shape *shape)
{
    double pixels = shape->right - shape->left - SWL_COLUMN_PIXELS;
    return pixels > 0 ? (size_t)(pixels / SWL_COLUMN_PIXELS) : 0;
}

static void describe_span(FILE *to, const struct swl_span *span, int64_t begin_ns, bool cycles)
{
    fputs(span->label->text, to);
    if (span->has_task)
        fprintf(to, " #%" PRIu64, span->task);
    if (span->state != SWL_SPAN_CLOSED)
        fprintf(to, " (%s)", swl_span_state_name(span->state));
    fputc('\0', to); /* so far the caption */
    if (span->kind != SWL_SPAN_INSTANT)
        fprintf(to, ": %s", swl_show_ns(span->end.ns - span->begin.ns).text);
    fprintf(to, cycles ? " at cycle %s" : " at %s ns", swl_show_count((uint64_t)begin_ns).text);
    if (span->error_ns > 0)
        fprintf(to, " ±%s", swl_show_bound(span->error_ns).text);
    fprintf(to, "; %s", span->label->category);
    for (size_t i = 0; i < SWL_MIN(span->argument_count, MOST_TOOLTIP_ARGUMENTS); i++)
        fprintf(to, "; %s=%" PRId64, span->arguments[i].label->text, span->arguments[i].value);
}

static int keep_span(struct filling *filling, struct swl_shape *shape, const struct swl_span *span,
                     int64_t begin_ns)
{
    char *text = NULL;
    size_t length, columns = columns_in(shape);
    FILE *to = open_memstream(&text, &length);
    if (!to)
        return swl_fail_memory(filling->error);
    describe_span(to, span, begin_ns, filling->picture->chart.timeline->selection.cycles);
    if (!fclose(to) && strlen(text) < length) {
        size_t caption_length = strlen(text);
        if (columns >= LEAST_CAPTION_COLUMNS)
            shape->caption =
                swl_xml_text(swl_text_columns(text) <= columns ? text : span->label->text, columns);
        memmove(text + caption_length, text + caption_length + 1, length - caption_length);
        shape->tooltip = swl_xml_text(text, SIZE_MAX);
    }
    free(text);
    return keep(filling, shape);
}

/* False if the band has no row for it. */
static bool find_row(const struct swl_band *band, const struct swl_span *span, uint32_t level,
                     uint32_t *row)
{
    uint32_t above =
        (uint32_t)__builtin_popcountll(band->depths & (swl_depth_bit(span->depth) - 1));
    if (span->kind == SWL_SPAN_INSTANT) {
        *row = band->first_row;
        return true;
    }
    if (span->kind == SWL_SPAN_KEYED) {
        *row = band->first_row + band->nested_rows + level % SWL_MAX(band->overlapping_rows, 1);
        return band->overlapping_rows;
    }
    *row = band->first_row + above;
    return above < band->nested_rows;
}

static bool add_link_end(struct filling *filling, const struct swl_link_end *link,
                         const struct swl_shape *shape)
{
    struct swl_picture *picture = filling->picture;
    uint32_t number = swl_map_get(&filling->arrow_numbers, link->id, 0);
    if (number == SWL_MAP_NONE) {
        if (link->id % filling->link_stride || picture->arrows.count == MOST_ARROWS)
            return true;
        number = (uint32_t)picture->arrows.count++;
        if (!swl_map_put(&filling->arrow_numbers, link->id, 0, number))
            return false;
    }
    struct swl_arrow *arrow = &picture->arrows.items[number];
    size_t end = link->outgoing ? 0 : 1;
    arrow->label = link->label;
    arrow->x[end] = link->outgoing ? shape->right : shape->left;
    arrow->row[end] = shape->row;
    arrow->seen[end] = true;
    return true;
}

static enum swl_mark mark_of(const struct swl_span *span)
{
    if (span->kind == SWL_SPAN_INSTANT)
        return SWL_MARK_INSTANT;
    return span->state == SWL_SPAN_CLOSED ? SWL_MARK_NONE : SWL_MARK_UNFINISHED;
}

static int fill_span(void *context, const struct swl_span *span, bool opened)
{
    struct filling *filling = context;
    struct swl_picture *picture = filling->picture;
    struct swl_strip *strip = swl_chart_strip(&picture->chart, span->track);
    const struct swl_band *band = &picture->bands[strip->index];
    int64_t begin_ns = swl_strip_time(strip, span->begin.ns);
    uint32_t level = 0;
    struct swl_shape shape = {
        .left = swl_picture_x(picture, begin_ns),
        .right = swl_picture_x(picture, swl_strip_time(strip, span->end.ns)),
        .row_count = 1,
        .mark = mark_of(span),
    };
    (void)opened;
    if (span->kind == SWL_SPAN_KEYED &&
        !swl_levels_take(&strip->levels, span->begin.ns, span->end.ns, &level))
        return swl_fail_memory(filling->error);
    if (!find_row(band, span, level, &shape.row)) {
        picture->hidden++;
        return 0;
    }
    for (size_t i = 0; i < span->link_count; i++) {
        if (!add_link_end(filling, &span->links[i], &shape))
            return swl_fail_memory(filling->error);
    }
    bool known = span->label->index < picture->names.capacity;
    shape.colour = known ? picture->names.items[span->label->index].colour : SWL_PICTURE_COLOURS;
    shape.weight = span->kind == SWL_SPAN_INSTANT ? 0 : 1 / (float)band->sharers;
    picture->has_mark[shape.mark] = true;
    if (stays_apart(filling, &shape))
        return keep_span(filling, &shape, span, begin_ns);
    merge(picture, &shape);
    return 0;
}

static int fill_sample(void *context, const struct swl_sample *sample)
{
    struct swl_picture *picture = ((struct filling *)context)->picture;
    const struct swl_strip *strip = swl_chart_strip(&picture->chart, sample->track);
    const struct swl_band *band = &picture->bands[strip->index];
    uint32_t number = 0;
    while (number < band->counter_rows && band->counters[number] != sample->label)
        number++;
    if (number == band->counter_rows) {
        picture->hidden++;
        return 0;
    }
    struct swl_picture_row *row =
        &picture->rows[band->first_row + band->nested_rows + band->overlapping_rows + number];
    struct swl_pixel *pixel =
        &row->pixels[pixel_at(swl_picture_x(picture, swl_strip_time(strip, sample->at.ns)))];
    pixel->last = (float)sample->value;
    pixel->peak = pixel->used ? SWL_MAX(pixel->peak, pixel->last) : pixel->last;
    pixel->used = true;
    row->least = SWL_MIN(row->least, sample->value);
    row->most = SWL_MAX(row->most, sample->value);
    return 0;
}

/* A hole or a reset, across all of its band. */
static int add_note(struct filling *filling, const struct swl_track *track, enum swl_mark mark,
                    const char *text, int64_t begin_ns, int64_t end_ns)
{
    struct swl_picture *picture = filling->picture;
    const struct swl_strip *strip = swl_chart_strip(&picture->chart, track);
    const struct swl_band *band = &picture->bands[strip->index];
    struct swl_shape shape = {
        .left = swl_picture_x(picture, swl_strip_time(strip, begin_ns)),
        .right = swl_picture_x(picture, swl_strip_time(strip, end_ns)),
        .row = band->first_row,
        .row_count = band->nested_rows + band->overlapping_rows + band->counter_rows,
        .mark = mark,
    };
    picture->has_mark[mark] = true;
    if (!stays_apart(filling, &shape)) {
        merge(picture, &shape);
        return 0;
    }
    shape.tooltip = swl_xml_text(text, SIZE_MAX);
    if (text && swl_text_columns(text) <= columns_in(&shape))
        shape.caption = swl_xml_text(text, SIZE_MAX);
    return keep(filling, &shape);
}

static int fill_hole(void *context, const struct swl_hole *hole)
{
    char *text = swl_caption_hole(hole);
    int rc = add_note(context, hole->track, SWL_MARK_HOLE, text, hole->begin_ns, hole->end_ns);
    free(text);
    return rc;
}

int swl_picture_fill(struct swl_picture *picture, struct swl_timeline *timeline,
                     struct swl_error *error)
{
    struct filling filling = { .picture = picture,
                               .error = error,
                               .least_pixels = 1,
                               .link_stride = picture->links / MOST_ARROWS + 1 };
    struct swl_visitor visitor = { .context = &filling,
                                   .span = fill_span,
                                   .sample = fill_sample,
                                   .hole = fill_hole,
                                   .wants_links = picture->links,
                                   .wants_launches = true };
    if (!swl_array_reserve(&picture->arrows, MOST_ARROWS))
        return swl_fail_memory(error);
    int rc = swl_timeline_walk_on_core(timeline, &visitor, true, error);
    for (size_t i = 0; rc >= 0 && i < timeline->track_count; i++) {
        const struct swl_track *track = &timeline->tracks[i];
        const char *reset = swl_chart_reset(&picture->chart, track);
        if (reset)
            rc = add_note(&filling, track, SWL_MARK_RESET, reset, track->until_ns, track->until_ns);
    }
    swl_map_free(&filling.arrow_numbers);
    return rc;
}
