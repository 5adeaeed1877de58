/* Spans, or instants, in the columns of the CSV export. */
#include "export/arrow/table.h"

#include "timeline/cores/on_core.h"
#include "json/writer.h"

#include <stdlib.h>

/* clang-format off */
enum {
    RANK, DEVICE, EPOCH, LANE, DEPTH, CATEGORY, NAME, TASK, BEGIN_TICKS, END_TICKS, CLOCK,
    BEGIN_NS, END_NS, ERROR_NS, STATE, KIND, LANE_NAME, ARGS,
};

static const struct swl_column columns[] = {
    { "rank", SWL_COLUMN_I32 }, { "device", SWL_COLUMN_I32 }, { "epoch", SWL_COLUMN_I32 },
    { "lane", SWL_COLUMN_I32 }, { "depth", SWL_COLUMN_I32 }, { "category", SWL_COLUMN_NAME },
    { "name", SWL_COLUMN_NAME }, { "task", SWL_COLUMN_U64 }, { "begin_ticks", SWL_COLUMN_U64 },
    { "end_ticks", SWL_COLUMN_U64 }, { "clock", SWL_COLUMN_NAME }, { "begin_ns", SWL_COLUMN_I64 },
    { "end_ns", SWL_COLUMN_I64 }, { "error_ns", SWL_COLUMN_I64 }, { "state", SWL_COLUMN_WORD },
    { "kind", SWL_COLUMN_WORD }, { "lane_name", SWL_COLUMN_NAME }, { "args", SWL_COLUMN_TEXT },
};
/* clang-format on */

static const char *const kinds[] = {
    [SWL_SPAN_NESTED] = "nested",
    [SWL_SPAN_KEYED] = "keyed",
    [SWL_SPAN_INSTANT] = "instant",
    [SWL_SPAN_WAIT] = "wait",
};

struct known_label {
    uint32_t turn; /* of the page in whose dictionaries it has these places */
    int32_t category, name;
    uint32_t key_length;
    char *key; /* as JSON, once it has been an argument */
};

struct filling {
    struct swl_pager *pager;
    struct swl_timeline *timeline;
    bool instants;
    SWL_ARRAY(struct known_label) labels;
};

/* Rows of a batch that follow each other, and all belong in the table. */
struct run {
    const struct swl_batch *batch;
    size_t first, count;
    struct swl_arrow_page *page;
};

#define COLUMN(type, run, column) ((type *)(run)->page->columns[column].values + (run)->page->count)

/* So that the numbers of the enums are places in the dictionaries. */
static void list_words(struct swl_arrow_page *page)
{
    for (enum swl_span_state state = 0; state <= SWL_SPAN_AMBIGUOUS; state++)
        swl_page_intern(page, STATE, swl_span_state_name(state));
    for (size_t i = 0; i < SWL_COUNT(kinds); i++)
        swl_page_intern(page, KIND, kinds[i]);
}

static void put_labels(struct filling *self, const struct run *run)
{
    const struct swl_label *const *labels = run->batch->label + run->first;
    int32_t *category = COLUMN(int32_t, run, CATEGORY), *name = COLUMN(int32_t, run, NAME);
    struct known_label *all = self->labels.items;
    uint32_t turn = self->pager->turns;
    for (size_t i = 0; i < run->count; i++) {
        struct known_label *known = &all[labels[i]->index];
        if (known->turn != turn) {
            known->turn = turn;
            known->category = swl_page_intern(run->page, CATEGORY, labels[i]->category);
            known->name = swl_page_intern(run->page, NAME, labels[i]->text);
        }
        category[i] = known->category;
        name[i] = known->name;
    }
}

/* Up to 64 rows from `offset` in the run, as the bits of `nulls` say. */
static void clear_bits(const struct run *run, size_t column, size_t offset, uint64_t nulls)
{
    size_t row = run->page->count + offset;
    uint64_t *valid = run->page->columns[column].valid + row / 64;
    valid[0] &= ~(nulls << row % 64);
    if (nulls >> 1 >> (63 - row % 64))
        valid[1] &= ~(nulls >> 1 >> (63 - row % 64));
}

static void put_traits(const struct run *run)
{
    int32_t *depth = COLUMN(int32_t, run, DEPTH);
    uint8_t *state = COLUMN(uint8_t, run, STATE), *kind = COLUMN(uint8_t, run, KIND);
    const struct swl_traits *all = run->batch->traits + run->first;
    for (size_t from = 0; from < run->count; from += 64) {
        uint64_t no_task = 0;
        for (size_t i = SWL_MIN(from + 64, run->count); i-- > from;) {
            struct swl_traits traits = all[i];
            depth[i] = traits.depth;
            state[i] = traits.state;
            kind[i] = traits.kind;
            no_task = 2 * no_task + !traits.has_task;
            if (!(traits.has_begin & traits.has_end)) {
                swl_page_set_null(run->page, BEGIN_TICKS, run->page->count + i, !traits.has_begin);
                swl_page_set_null(run->page, END_TICKS, run->page->count + i, !traits.has_end);
            }
        }
        clear_bits(run, TASK, from, no_task);
    }
}

static void copy_column(const struct run *run, size_t column, const void *from)
{
    memcpy(COLUMN(uint64_t, run, column), (const uint64_t *)from + run->first, 8 * run->count);
}

static void put_times(const struct run *run)
{
    const struct swl_batch *batch = run->batch;
    int64_t *error_ns = COLUMN(int64_t, run, ERROR_NS), any = 0;
    copy_column(run, BEGIN_TICKS, batch->begin_ticks);
    copy_column(run, END_TICKS, batch->end_ticks);
    copy_column(run, BEGIN_NS, batch->begin_ns);
    copy_column(run, END_NS, batch->end_ns);
    for (size_t i = 0, first = run->first, count = run->count; i < count; i++)
        any |= error_ns[i] = swl_batch_error_ns(batch, first + i);
    for (size_t i = 0; any < 0 && i < run->count; i++)
        swl_page_set_null(run->page, ERROR_NS, run->page->count + i, error_ns[i] < 0);
    if (batch->track->lane->device->rank->meta.stated_times)
        swl_put_nulls(run->page, ERROR_NS, run->count);
    if (!batch->track->timed) {
        swl_put_nulls(run->page, BEGIN_NS, run->count);
        swl_put_nulls(run->page, END_NS, run->count);
    }
}

static bool put_argument(struct filling *self, struct swl_page_column *column,
                         const struct swl_argument *argument, char before)
{
    struct known_label *known = &self->labels.items[argument->label->index];
    if (!known->key) {
        if (!(known->key = swl_json_quote(argument->label->text)))
            return false;
        known->key_length = (uint32_t)strlen(known->key);
    }
    size_t need = column->text.count + known->key_length + SWL_DECIMAL_BYTES + 3;
    if (need > INT32_MAX || !swl_array_reserve(&column->text, need))
        return false;
    char *at = column->text.items + column->text.count;
    *at++ = before;
    at = mempcpy(at, known->key, known->key_length);
    *at++ = ':';
    at = swl_put_i64(at, argument->value);
    *at = '}'; /* counted only after the last */
    column->text.count = (size_t)(at - column->text.items);
    return true;
}

static void put_arguments(struct filling *self, const struct run *run)
{
    struct swl_page_column *column = &run->page->columns[ARGS];
    int32_t *starts = COLUMN(int32_t, run, ARGS);
    swl_put_nulls(run->page, ARGS, run->count);
    for (size_t i = 0, row = run->page->count; i < run->count; i++, row++) {
        const struct swl_argument *arguments = swl_batch_arguments(run->batch, run->first + i);
        for (size_t j = 0, count = swl_batch_argument_count(run->batch, run->first + i); j < count;
             j++) {
            run->page->failed |= !put_argument(self, column, &arguments[j], j ? ',' : '{');
            column->text.count += j + 1 == count;
            column->valid[row / 64] |= 1ull << row % 64;
        }
        starts[i + 1] = (int32_t)column->text.count;
    }
}

static void put_run(struct filling *self, const struct run *run)
{
    const struct swl_track *track = run->batch->track;
    if (!run->page->count)
        list_words(run->page);
    swl_put_track(run->page, RANK, run->count, track);
    swl_put_names(run->page, CLOCK, run->count, track->clock);
    swl_put_names(run->page, LANE_NAME, run->count, track->lane->meta.name);
    put_labels(self, run);
    put_traits(run);
    copy_column(run, TASK, run->batch->task);
    put_times(run);
    put_arguments(self, run);
    run->page->count += run->count;
}

static int take_batch(void *context, const struct swl_batch *batch)
{
    struct filling *self = context;
    int rc = swl_pager_make_room(self->pager, batch->count);
    if (rc < 0)
        return rc;
    if (!swl_array_reserve(&self->labels, self->timeline->label_count))
        return swl_fail_memory(self->pager->error);
    for (size_t first = 0, end; first < batch->count; first = end + 1) {
        for (end = first; end < batch->count; end++)
            if ((batch->traits[end].kind == SWL_SPAN_INSTANT) != self->instants)
                break;
        if (end > first)
            put_run(self, &(struct run){ batch, first, end - first, self->pager->page });
    }
    return 0;
}

static int fill(struct swl_timeline *timeline, struct swl_pager *pager, bool instants)
{
    struct filling self = { pager, timeline, instants, { 0 } };
    struct swl_visitor visitor = { .context = &self, .batch = take_batch };
    int rc = swl_timeline_walk_on_core(timeline, &visitor, false, pager->error);
    for (size_t i = 0; i < self.labels.capacity; i++)
        free(self.labels.items[i].key);
    free(self.labels.items);
    return rc;
}

static int fill_spans(struct swl_timeline *timeline, struct swl_pager *pager)
{
    return fill(timeline, pager, false);
}

static int fill_instants(struct swl_timeline *timeline, struct swl_pager *pager)
{
    return fill(timeline, pager, true);
}

const struct swl_table swl_span_table = { "spans", { columns, SWL_COUNT(columns) }, fill_spans };
const struct swl_table swl_instant_table = { "instants",
                                             { columns, SWL_COUNT(columns) },
                                             fill_instants };
