/* One row for each sample of a counter. */
#include "export/arrow/table.h"

enum {
    RANK,
    DEVICE,
    EPOCH,
    LANE,
    CATEGORY,
    NAME,
    TICKS,
    CLOCK,
    TIME_NS,
    VALUE,
    LANE_NAME
};

/* clang-format off */
static const struct swl_column columns[] = {
    { "rank", SWL_COLUMN_I32 }, { "device", SWL_COLUMN_I32 }, { "epoch", SWL_COLUMN_I32 },
    { "lane", SWL_COLUMN_I32 }, { "category", SWL_COLUMN_NAME }, { "name", SWL_COLUMN_NAME },
    { "ticks", SWL_COLUMN_U64 }, { "clock", SWL_COLUMN_NAME }, { "time_ns", SWL_COLUMN_I64 },
    { "value", SWL_COLUMN_I64 }, { "lane_name", SWL_COLUMN_NAME },
};
/* clang-format on */

static int take_sample(void *context, const struct swl_sample *sample)
{
    struct swl_pager *pager = context;
    int rc = swl_pager_make_room(pager, 1);
    if (rc < 0)
        return rc;
    struct swl_arrow_page *page = pager->page;
    swl_put_track(page, RANK, 1, sample->track);
    swl_put_names(page, CATEGORY, 1, sample->label->category);
    swl_put_names(page, NAME, 1, sample->label->text);
    swl_put_wide(page, TICKS, true, sample->at.ticks);
    swl_put_names(page, CLOCK, 1, sample->track->clock);
    swl_put_wide(page, TIME_NS, sample->track->timed, (uint64_t)sample->at.ns);
    swl_put_wide(page, VALUE, true, (uint64_t)sample->value);
    swl_put_names(page, LANE_NAME, 1, sample->track->lane->meta.name);
    page->count++;
    return 0;
}

static int fill(struct swl_timeline *timeline, struct swl_pager *pager)
{
    struct swl_visitor visitor = { .context = pager, .sample = take_sample };
    return swl_timeline_walk(timeline, &visitor, pager->error);
}

const struct swl_table swl_counter_table = { "counters", { columns, SWL_COUNT(columns) }, fill };
