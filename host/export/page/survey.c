/* The page's first walk: what is there, how dense it is, and which lengths are outliers. */
#include "export/page/page.h"

#include "timeline/cores/on_core.h"

#include <stdlib.h>

#define DEPTHS 8 /* deeper rows are taken for the last of these */
#define ITEM_BYTES 10
#define ARGUMENT_BYTES 4
#define MOST_OUTLIERS 20000

struct surveyor {
    struct swl_page *page;
    int64_t (*ends_ns)[DEPTHS + 1]; /* by track; the last is for all but nested spans */
};

static void note(struct surveyor *surveyor, const struct swl_track *track, size_t row,
                 int64_t begin_ns, int64_t end_ns, size_t bytes)
{
    struct swl_page *page = surveyor->page;
    const struct swl_strip *strip = swl_chart_strip(&page->chart, track);
    int64_t *last_ns = &surveyor->ends_ns[track->index][row];
    begin_ns = swl_strip_time(strip, begin_ns);
    end_ns = swl_strip_time(strip, end_ns);
    uint64_t pitch_ns = (uint64_t)(end_ns - SWL_MIN(begin_ns, *last_ns));
    page->pitch_bytes[63 - __builtin_clzll(pitch_ns | 1)] += (double)bytes;
    page->events++;
    *last_ns = end_ns;
    swl_chart_cover(&page->chart, begin_ns, end_ns);
}

static int on_span(void *context, const struct swl_span *span, bool opened)
{
    struct surveyor *surveyor = context;
    struct swl_page *page = surveyor->page;
    struct swl_page_name *name = swl_page_name(page, span->label);
    struct swl_group *group = swl_chart_strip(&page->chart, span->track)->group;
    bool nested = span->kind == SWL_SPAN_NESTED;
    (void)opened;
    if (!name)
        return swl_fail_memory(page->error);
    group->error_ns = SWL_MAX(group->error_ns, span->error_ns);
    note(surveyor, span->track, nested ? SWL_MIN(span->depth, DEPTHS - 1) : DEPTHS, span->begin.ns,
         span->end.ns, ITEM_BYTES + ARGUMENT_BYTES * span->argument_count);
    bool waits = swl_activity_waits(swl_activity_of(
        &page->diagnosis.usage, span->label, swl_declared_activity(span, page->job->barrier)));
    name->waits |= waits || span->kind == SWL_SPAN_WAIT;
    if (span->state != SWL_SPAN_CLOSED || !(nested || span->kind == SWL_SPAN_KEYED))
        return 0;
    if ((name->listed && !swl_distribution_add(&name->lengths, span->inside_ns)) ||
        (waits && nested && !swl_step_map_add_wait(&page->step_map, span)))
        return swl_fail_memory(page->error);
    return 0;
}

static int on_sample(void *context, const struct swl_sample *sample)
{
    note(context, sample->track, DEPTHS, sample->at.ns, sample->at.ns, ITEM_BYTES);
    return 0;
}

static int on_hole(void *context, const struct swl_hole *hole)
{
    note(context, hole->track, DEPTHS, hole->begin_ns, hole->end_ns, (size_t)4 * ITEM_BYTES);
    return 0;
}

static int on_rank_done(void *context, size_t rank)
{
    swl_step_map_end_rank(&((struct surveyor *)context)->page->step_map, rank);
    return 0;
}

/* Among the longest hundredth of its name, and half as long again as the median. */
static int64_t outlier_ns(struct swl_distribution *lengths, uint64_t most)
{
    uint64_t count = SWL_MIN(lengths->count / 100 + 1, most);
    double usual_ns = 1.5 * (double)swl_distribution_percentile(lengths, 50);
    double few_ns = (double)swl_distribution_at(lengths, (int64_t)(lengths->count - count)) *
                    (1 + 2 * SWL_QUANTILE_ERROR);
    double ns = SWL_MAX(usual_ns, SWL_MIN(few_ns, (double)lengths->most_ns - 1));
    return ns < (double)lengths->most_ns ? (int64_t)ns : 0;
}

static bool list_names(struct swl_page *page, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct swl_label *label = page->summary.combined.names.items[i].label;
        struct swl_page_name *name = swl_page_name(page, label);
        if (!name)
            return false;
        name->listed = true;
    }
    return true;
}

int swl_page_survey(struct swl_page *page)
{
    struct swl_timeline *timeline = page->job->timeline;
    size_t listed = SWL_MIN(page->summary.combined.names.count, SWL_PAGE_MOST_NAMES);
    struct surveyor surveyor = { page,
                                 calloc(timeline->track_count + 1, sizeof *surveyor.ends_ns) };
    struct swl_visitor visitor = { &surveyor, .span = on_span, .sample = on_sample, .hole = on_hole,
                                   .rank_done = on_rank_done };
    bool ready = surveyor.ends_ns && list_names(page, listed) &&
                 swl_step_map_init(&page->step_map, timeline, &page->diagnosis.usage.steps);
    int rc = ready ? swl_timeline_walk_on_core(timeline, &visitor, true, page->error)
                   : swl_fail_memory(page->error);
    free(surveyor.ends_ns);
    for (size_t i = 0; rc >= 0 && i < listed; i++) {
        struct swl_page_name *name =
            &page->names.items[page->summary.combined.names.items[i].label->index];
        if (name->lengths.count)
            name->outlier_ns = outlier_ns(&name->lengths, MOST_OUTLIERS / listed);
    }
    return rc;
}
