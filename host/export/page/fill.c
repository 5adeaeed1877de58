/* The page's second walk: deals everything out to rows, with a grain at which they fit. */
#include "export/page/page.h"

#include "base/order.h"
#include "export/caption.h"
#include "export/page/rows.h"
#include "timeline/cores/on_core.h"

#include <math.h>

#define MOST_LEVELS 256
#define ROW_BYTES 12                  /* what a row adds to the report, compressed */
#define LABEL_BYTES 16                /* likewise a label, beside its text */
#define OVER_BUDGET SWL_ERROR_REFUSED /* only ends a walk */

struct filler {
    struct swl_page *page;
    struct swl_page_fill *fill;
    size_t bytes, most_bytes;
    size_t unfinished_bytes;
    SWL_ARRAY(struct swl_page_row) rows; /* of the current rank */
    struct swl_map row_numbers;
    size_t tracks_done;
};

/* NULL when memory is out. */
static struct swl_page_row *find_row(struct filler *filler, const struct swl_strip *strip,
                                     enum swl_page_row_kind kind, uint32_t number)
{
    uint64_t key = (uint64_t)kind << 32 | number;
    uint32_t index = swl_map_get(&filler->row_numbers, strip->index, key);
    if (index != SWL_MAP_NONE)
        return &filler->rows.items[index];
    index = (uint32_t)filler->rows.count;
    filler->bytes += ROW_BYTES;
    return swl_array_append(&filler->rows,
                            (struct swl_page_row){ strip->index, kind, number, .items = 0 }) &&
                   swl_map_put(&filler->row_numbers, strip->index, key, index)
               ? &filler->rows.items[index]
               : NULL;
}

static bool refer(struct filler *filler, const struct swl_label *label)
{
    struct swl_page_name *name = swl_page_name(filler->page, label);
    if (name && !name->label) {
        name->label = label;
        filler->bytes += LABEL_BYTES + strnlen(label->text, SWL_PAGE_LABEL_BYTES) +
                         strnlen(label->category, SWL_PAGE_LABEL_BYTES);
    }
    return name;
}

static bool refer_to_merged(struct filler *filler, struct swl_page_row *row)
{
    bool fine = !row->named[0] || (refer(filler, row->named[0]) && refer(filler, row->named[1]));
    row->named[0] = NULL;
    return fine;
}

/* `row` is NULL if memory is out. A note has no label. */
static int add(struct filler *filler, struct swl_page_row *row, const struct swl_label *label,
               struct swl_item item)
{
    if (!row)
        return swl_fail_memory(filler->page->error);
    size_t before = row->bytes.count;
    item.begin_ns = SWL_MAX(item.begin_ns, row->end_ns);
    item.end_ns = SWL_MAX(item.end_ns, item.begin_ns);
    item.label = label;
    bool written = swl_page_row_add(row, &item, filler->fill->grain_ns);
    bool fine = refer_to_merged(filler, row);
    if (written && label)
        fine &= refer(filler, label);
    for (size_t i = 0; written && item.span && i < item.span->argument_count; i++)
        fine &= refer(filler, item.span->arguments[i].label);
    if (!fine || row->out_of_memory)
        return swl_fail_memory(filler->page->error);
    filler->bytes += row->bytes.count - before;
    return filler->bytes > filler->most_bytes ? OVER_BUDGET : 0;
}

static size_t bytes_of(const struct swl_span *span)
{
    return 16 + 6 * (span->argument_count + span->link_count);
}

/* The causes share a quarter of the budget. */
static bool is_evidence(struct filler *filler, const struct swl_item *item)
{
    struct swl_page *page = filler->page;
    const struct swl_timeline_lane *lane = item->span->track->lane;
    bool found = false;
    for (size_t i = 0; i < page->evidence_count; i++) {
        struct swl_page_evidence *evidence = &page->evidence[i];
        if (!evidence->strip || item->end_ns < evidence->from_ns ||
            item->begin_ns > evidence->to_ns ||
            !(swl_lies_in(lane, &evidence->where) || swl_lies_in(lane, &evidence->peer)))
            continue;
        evidence->bytes += bytes_of(item->span);
        evidence->cut_short = evidence->bytes > filler->most_bytes / 4 / page->evidence_count;
        found |= !evidence->cut_short;
    }
    return found;
}

static void judge_span(struct filler *filler, struct swl_item *item)
{
    const struct swl_span *span = item->span;
    const struct swl_page_name *name = &filler->page->names.items[span->label->index];
    item->exact = is_evidence(filler, item);
    if (span->state == SWL_SPAN_CLOSED) {
        item->outlier = name->outlier_ns && span->inside_ns > name->outlier_ns;
        item->exact |= item->outlier;
    } else {
        filler->unfinished_bytes += bytes_of(span);
        item->exact |=
            span->state == SWL_SPAN_OPEN || filler->unfinished_bytes < filler->most_bytes / 8;
    }
}

static int hide(struct filler *filler)
{
    filler->fill->hidden++;
    return 0;
}

static int on_span(void *context, const struct swl_span *span, bool opened)
{
    struct filler *filler = context;
    struct swl_strip *strip = swl_chart_strip(&filler->page->chart, span->track);
    struct swl_item item = { swl_strip_time(strip, span->begin.ns),
                             swl_strip_time(strip, span->end.ns), .span = span };
    uint32_t level;
    (void)opened;
    if (!swl_page_name(filler->page, span->label))
        return swl_fail_memory(filler->page->error);
    judge_span(filler, &item);
    if (span->kind == SWL_SPAN_INSTANT)
        return add(filler, find_row(filler, strip, SWL_PAGE_INSTANTS, 0), span->label, item);
    if (span->kind != SWL_SPAN_KEYED) {
        if (span->depth >= filler->fill->most_levels)
            return hide(filler);
        struct swl_page_row *row = find_row(filler, strip, SWL_PAGE_NESTED, span->depth);
        /* A span whose begin was never seen lies over others of its depth. */
        if (!row || item.begin_ns >= row->end_ns)
            return add(filler, row, span->label, item);
    }
    if (!swl_levels_take(&strip->levels, item.begin_ns, item.end_ns, &level))
        return swl_fail_memory(filler->page->error);
    if (level >= filler->fill->most_levels)
        return hide(filler);
    return add(filler, find_row(filler, strip, SWL_PAGE_OVERLAPPING, level), span->label, item);
}

static int on_sample(void *context, const struct swl_sample *sample)
{
    struct filler *filler = context;
    const struct swl_strip *strip = swl_chart_strip(&filler->page->chart, sample->track);
    int64_t ns = swl_strip_time(strip, sample->at.ns);
    if (!refer(filler, sample->label))
        return swl_fail_memory(filler->page->error);
    return add(filler, find_row(filler, strip, SWL_PAGE_COUNTER, sample->label->index),
               sample->label, (struct swl_item){ ns, ns, .value = sample->value });
}

static int add_note(struct filler *filler, const struct swl_track *track,
                    enum swl_page_row_kind kind, const char *text, int64_t begin_ns, int64_t end_ns)
{
    const struct swl_strip *strip = swl_chart_strip(&filler->page->chart, track);
    struct swl_item item = { swl_strip_time(strip, begin_ns), swl_strip_time(strip, end_ns),
                             .text = text };
    return add(filler, text ? find_row(filler, strip, kind, 0) : NULL, NULL, item);
}

static int on_hole(void *context, const struct swl_hole *hole)
{
    char *text = swl_caption_hole(hole);
    int rc = add_note(context, hole->track, SWL_PAGE_HOLES, text, hole->begin_ns, hole->end_ns);
    free(text);
    return rc;
}

static int end_track(struct filler *filler, const struct swl_track *track)
{
    const char *reset = swl_chart_reset(&filler->page->chart, track);
    swl_levels_free(&swl_chart_strip(&filler->page->chart, track)->levels);
    return reset ? add_note(filler, track, SWL_PAGE_RESETS, reset, track->until_ns, track->until_ns)
                 : 0;
}

static int as_shown(const void *left, const void *right)
{
    const struct swl_page_row *one = left, *other = right;
    return SWL_ORDER(one->strip, other->strip)
               ?: SWL_ORDER(one->kind, other->kind) ?: SWL_ORDER(one->number, other->number);
}

static bool write_row(struct filler *filler, struct swl_page_row *row)
{
    struct swl_page_fill *fill = filler->fill;
    size_t before = row->bytes.count;
    swl_page_row_finish(row);
    filler->bytes += row->bytes.count - before;
    fill->merged += row->merged;
    swl_output_bytes(fill->parcel.output, row->bytes.items, row->bytes.count);
    struct swl_page_row_entry entry = { row->strip,     row->kind,  row->number,
                                        row->has_links, row->items, row->bytes.count };
    return !row->out_of_memory && refer_to_merged(filler, row) &&
           swl_array_append(&fill->rows, entry);
}

static void free_rows(struct filler *filler)
{
    for (size_t i = 0; i < filler->rows.count; i++)
        free(filler->rows.items[i].bytes.items);
    filler->rows.count = 0;
    swl_map_free(&filler->row_numbers);
}

static int on_rank_done(void *context, size_t rank)
{
    struct filler *filler = context;
    const struct swl_timeline *timeline = filler->page->chart.timeline;
    int rc = 0;
    while (!rc && filler->tracks_done < timeline->track_count &&
           timeline->tracks[filler->tracks_done].lane->device->rank->index <= rank)
        rc = end_track(filler, &timeline->tracks[filler->tracks_done++]);
    swl_array_sort(&filler->rows, as_shown);
    for (size_t i = 0; !rc && i < filler->rows.count; i++)
        if (!write_row(filler, &filler->rows.items[i]))
            rc = swl_fail_memory(filler->page->error);
    free_rows(filler);
    return rc;
}

static void start_afresh(struct swl_page *page)
{
    swl_parcel_close(&page->fill.parcel);
    page->fill.rows.count = page->fill.merged = page->fill.hidden = 0;
    for (size_t i = 0; i < page->names.capacity; i++)
        page->names.items[i].label = NULL;
    for (size_t i = 0; i < page->evidence_count; i++)
        page->evidence[i].bytes = 0;
    for (size_t i = 0; i < page->chart.strips.count; i++)
        swl_levels_free(&page->chart.strips.items[i].levels);
}

/* Positive if the rows do not fit. */
static int attempt(struct swl_page *page, size_t most_bytes)
{
    struct filler filler = { page, &page->fill, .most_bytes = most_bytes };
    struct swl_visitor visitor = { &filler,
                                   .span = on_span,
                                   .sample = on_sample,
                                   .hole = on_hole,
                                   .rank_done = on_rank_done,
                                   .wants_links = true,
                                   .wants_launches = true };
    start_afresh(page);
    int rc = swl_parcel_open(&page->fill.parcel, page->error);
    if (rc >= 0)
        rc = swl_timeline_walk_on_core(page->job->timeline, &visitor, true, page->error);
    free_rows(&filler);
    free(filler.rows.items);
    if (filler.bytes > most_bytes)
        return 1;
    return rc < 0 ? rc : swl_parcel_seal(&page->fill.parcel);
}

/* An item is shared by as many spans as fit in the grain; a merged one takes more bytes. */
static double expected_bytes(const struct swl_page *page, double grain_ns)
{
    double bytes = 0;
    for (int i = 0; i < SWL_PAGE_PITCHES; i++) {
        double sharers = grain_ns / ldexp(1.5, i);
        bytes += page->pitch_bytes[i] * (sharers < 2 ? 1 : 2 / sharers);
    }
    return bytes;
}

static int64_t choose_grain_ns(const struct swl_page *page, double bytes)
{
    int64_t grain_ns = 0;
    while (grain_ns <= page->chart.last_ns && expected_bytes(page, (double)grain_ns) > bytes)
        grain_ns += SWL_MIN(grain_ns / 8 + 1, INT64_MAX - grain_ns);
    return grain_ns;
}

int swl_page_fill(struct swl_page *page, size_t most_bytes)
{
    struct swl_page_fill *fill = &page->fill;
    double aim_bytes = SWL_MIN(0.8 * (double)most_bytes, expected_bytes(page, 0));
    fill->most_levels = MOST_LEVELS;
    for (int tries = 1; fill->most_levels; tries++) {
        fill->grain_ns = choose_grain_ns(page, aim_bytes);
        int rc = attempt(page, most_bytes);
        if (rc <= 0)
            return rc;
        if (fill->grain_ns > page->chart.last_ns)
            fill->most_levels /= 4;
        aim_bytes = ldexp(aim_bytes, -tries);
    }
    return swl_fail(page->error, SWL_ERROR_REFUSED,
                    "there are too many lanes, counters or names for one page; select fewer with "
                    "--rank, --lane or --name");
}
