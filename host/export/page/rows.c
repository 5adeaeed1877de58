#include "export/page/rows.h"

#include "export/caption.h"
#include "timeline/event.h"

#include <string.h>

#define MOST_NUMBER_BYTES 10

static void put(struct swl_page_row *row, uint64_t number)
{
    if (!swl_array_reserve(&row->bytes, row->bytes.count + MOST_NUMBER_BYTES)) {
        row->out_of_memory = true;
        return;
    }
    for (; number >= 0x80; number >>= 7)
        row->bytes.items[row->bytes.count++] = (uint8_t)(number | 0x80);
    row->bytes.items[row->bytes.count++] = (uint8_t)number;
}

static void put_signed(struct swl_page_row *row, int64_t number)
{
    put(row, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static uint32_t index_of(const struct swl_label *label)
{
    return label ? label->index : 0;
}

static void put_head(struct swl_page_row *row, unsigned flags, int64_t begin_ns, int64_t end_ns,
                     const struct swl_label *label)
{
    put(row, flags);
    put(row, (uint64_t)(begin_ns - row->end_ns));
    put(row, (uint64_t)(end_ns - begin_ns));
    put(row, index_of(label));
    row->end_ns = end_ns;
}

static void put_details(struct swl_page_row *row, unsigned flags, const struct swl_span *span)
{
    if (flags & SWL_ITEM_TASK)
        put(row, span->task);
    if (flags & SWL_ITEM_SELF)
        put(row, (uint64_t)span->self_ns);
    if (flags & SWL_ITEM_ARGUMENTS)
        put(row, span->argument_count);
    for (size_t i = 0; i < span->argument_count; i++) {
        put(row, span->arguments[i].label->index);
        put_signed(row, span->arguments[i].value);
    }
    if (flags & SWL_ITEM_LINKS)
        put(row, span->link_count);
    for (size_t i = 0; i < span->link_count; i++)
        put(row, span->links[i].id * 2 + span->links[i].outgoing);
    row->has_links |= span->link_count > 0;
}

static void put_span(struct swl_page_row *row, const struct swl_item *item)
{
    const struct swl_span *span = item->span;
    struct swl_item_context context = { span->track->index, span->state,
                                        span->error_ns < 0 ? -1 : swl_round_bound(span->error_ns) };
    bool changed = memcmp(&context, &row->context, sizeof context) != 0;
    bool has_self = span->kind == SWL_SPAN_NESTED && span->self_ns != span->inside_ns;
    unsigned flags =
        (changed ? SWL_ITEM_CONTEXT : 0u) | (span->has_task ? SWL_ITEM_TASK : 0u) |
        (has_self ? SWL_ITEM_SELF : 0u) | (span->argument_count ? SWL_ITEM_ARGUMENTS : 0u) |
        (span->link_count ? SWL_ITEM_LINKS : 0u) | (item->outlier ? SWL_ITEM_OUTLIER : 0u);
    put_head(row, flags, item->begin_ns, item->end_ns, item->label);
    if (changed) {
        put(row, context.track);
        put(row, (uint64_t)(context.error_ns + 1));
        put(row, context.state);
    }
    row->context = context;
    put_details(row, flags, span);
}

static void put_item(struct swl_page_row *row, const struct swl_item *item)
{
    row->items++;
    if (item->span) {
        put_span(row, item);
        return;
    }
    put_head(row, item->text ? SWL_ITEM_TEXT : 0, item->begin_ns, item->end_ns, item->label);
    if (!item->text) {
        put_signed(row, item->value);
        return;
    }
    put(row, strlen(item->text));
    for (const char *at = item->text; *at; at++)
        put(row, (uint8_t)*at);
}

void swl_page_row_finish(struct swl_page_row *row)
{
    struct swl_merger *merger = &row->merger;
    if (merger->count > 1) {
        int64_t end_ns = row->end_ns;
        row->bytes.count = merger->bytes;
        row->end_ns = merger->end_ns;
        row->context = merger->context;
        row->merged += merger->count;
        row->named[0] = merger->shares[0].label;
        row->named[1] = merger->shares[1].label ?: row->named[0];
        put_head(row, SWL_ITEM_MERGED, merger->begin_ns, end_ns, row->named[0]);
        put(row, merger->count);
        put(row, (uint64_t)merger->busy_ns);
        put(row, (uint64_t)merger->shares[0].ns);
        put(row, index_of(row->named[1]));
        put(row, (uint64_t)merger->shares[1].ns);
        if (row->kind == SWL_PAGE_COUNTER) {
            put_signed(row, merger->least);
            put_signed(row, merger->most);
            put_signed(row, merger->value);
        }
    }
    merger->count = 0;
}

/* A name for which there is no room takes the last place, if it is longer than what is there. */
static void add_share(struct swl_merged_name *shares, const struct swl_label *label, int64_t ns)
{
    size_t place = 0;
    while (place < SWL_MERGED_NAMES - 1 && shares[place].label && shares[place].label != label)
        place++;
    if (shares[place].label == label)
        ns += shares[place].ns;
    else if (ns < shares[place].ns)
        return;
    for (; place && shares[place - 1].ns < ns; place--)
        shares[place] = shares[place - 1];
    shares[place] = (struct swl_merged_name){ label, ns };
}

static void merge(struct swl_merger *merger, const struct swl_item *item)
{
    merger->count++;
    merger->busy_ns += item->end_ns - item->begin_ns;
    add_share(merger->shares, item->label, item->end_ns - item->begin_ns);
    merger->least = SWL_MIN(merger->least, item->value);
    merger->most = SWL_MAX(merger->most, item->value);
    merger->value = item->value;
}

bool swl_page_row_add(struct swl_page_row *row, const struct swl_item *item, int64_t grain_ns)
{
    struct swl_merger *merger = &row->merger;
    if (merger->count && !item->exact && item->end_ns - merger->begin_ns < grain_ns) {
        merge(merger, item);
        row->end_ns = item->end_ns;
        return false;
    }
    swl_page_row_finish(row);
    if (!item->exact) {
        *merger = (struct swl_merger){ .begin_ns = item->begin_ns,
                                       .least = INT64_MAX,
                                       .most = INT64_MIN,
                                       .bytes = row->bytes.count,
                                       .end_ns = row->end_ns,
                                       .context = row->context };
        merge(merger, item);
    }
    put_item(row, item);
    return true;
}
