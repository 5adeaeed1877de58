/* One row for each link, with the two spans that it joins. */
#include "export/arrow/table.h"

#include <stdlib.h>

enum {
    RANK,
    CATEGORY,
    NAME,
    FROM,
    TO = FROM + 6
};
enum {
    SIDE_DEVICE,
    SIDE_LANE,
    SIDE_NAME,
    SIDE_TASK,
    SIDE_BEGIN_NS,
    SIDE_END_NS
};

/* clang-format off */
#define SIDE(side)                                                           \
    { side "_device", SWL_COLUMN_I32 }, { side "_lane", SWL_COLUMN_I32 },    \
    { side "_name", SWL_COLUMN_NAME }, { side "_task", SWL_COLUMN_U64 },     \
    { side "_begin_ns", SWL_COLUMN_I64 }, { side "_end_ns", SWL_COLUMN_I64 }

static const struct swl_column columns[] = {
    { "rank", SWL_COLUMN_I32 }, { "category", SWL_COLUMN_NAME }, { "name", SWL_COLUMN_NAME },
    SIDE("from"), SIDE("to"),
};
/* clang-format on */

struct side {
    const struct swl_track *track;
    const struct swl_label *label;
    bool has_task;
    uint64_t task;
    int64_t begin_ns, end_ns;
};

struct filling {
    struct swl_pager *pager;
    SWL_ARRAY(struct side) waiting; /* for the other end of their link */
    struct swl_map places;          /* by the link's id */
};

static void put_side(struct swl_arrow_page *page, size_t column, const struct side *side)
{
    swl_put_numbers(page, column + SIDE_DEVICE, 1, (int32_t)side->track->lane->meta.device);
    swl_put_numbers(page, column + SIDE_LANE, 1, (int32_t)side->track->lane->meta.lane);
    swl_put_names(page, column + SIDE_NAME, 1, side->label->text);
    swl_put_wide(page, column + SIDE_TASK, side->has_task, side->task);
    swl_put_wide(page, column + SIDE_BEGIN_NS, side->track->timed, (uint64_t)side->begin_ns);
    swl_put_wide(page, column + SIDE_END_NS, side->track->timed, (uint64_t)side->end_ns);
}

static int put_link(struct swl_pager *pager, const struct swl_link_end *end, const struct side *own,
                    const struct side *other)
{
    int rc = swl_pager_make_room(pager, 1);
    if (rc < 0)
        return rc;
    struct swl_arrow_page *page = pager->page;
    int32_t rank = own->track->lane->device->rank->meta.rank;
    swl_put_numbers(page, RANK, 1, rank);
    swl_page_set_null(page, RANK, page->count, rank < 0);
    swl_put_names(page, CATEGORY, 1, end->label->category);
    swl_put_names(page, NAME, 1, end->label->text);
    put_side(page, FROM, end->outgoing ? own : other);
    put_side(page, TO, end->outgoing ? other : own);
    page->count++;
    return 0;
}

static int take_end(struct filling *self, const struct swl_link_end *end, const struct side *side)
{
    uint32_t place = swl_map_get(&self->places, end->id, 0);
    if (place != SWL_MAP_NONE) {
        swl_map_remove(&self->places, end->id, 0);
        return put_link(self->pager, end, side, &self->waiting.items[place]);
    }
    struct side *waiting = swl_array_push(&self->waiting);
    if (!waiting || !swl_map_put(&self->places, end->id, 0, (uint32_t)self->waiting.count - 1))
        return swl_fail_memory(self->pager->error);
    *waiting = *side;
    return 0;
}

static int take_span(void *context, const struct swl_span *span, bool opened)
{
    struct side side = { span->track, span->label,    span->has_task,
                         span->task,  span->begin.ns, span->end.ns };
    int rc = 0;
    (void)opened;
    for (size_t i = 0; !rc && i < span->link_count; i++)
        rc = take_end(context, &span->links[i], &side);
    return rc;
}

static int forget_rank(void *context, size_t rank_index)
{
    struct filling *self = context;
    (void)rank_index;
    self->waiting.count = 0;
    swl_map_free(&self->places);
    return 0;
}

static int fill(struct swl_timeline *timeline, struct swl_pager *pager)
{
    struct filling self = { .pager = pager };
    struct swl_visitor visitor = { .context = &self,
                                   .span = take_span,
                                   .rank_done = forget_rank,
                                   .wants_links = true,
                                   .wants_all_links = true };
    int rc = swl_timeline_walk(timeline, &visitor, pager->error);
    swl_map_free(&self.places);
    free(self.waiting.items);
    return rc;
}

const struct swl_table swl_link_table = { "links", { columns, SWL_COUNT(columns) }, fill };
