#include "spans/shared.h"

#include "base/order.h"

bool swl_halves_add(struct swl_halves *halves, const struct swl_batch *batch, size_t row,
                    uint32_t scope)
{
    struct swl_span span = swl_batch_span(batch, row);
    struct swl_stamp at = { span.begin.ticks, .ns = span.begin.ns, span.error_ns };
    size_t first = halves->arguments.count, serial = halves->all.count;
    if (!swl_array_reserve(&halves->arguments, first + span.argument_count) ||
        !swl_array_reserve(&halves->all, serial + 1))
        return false;
    for (size_t i = 0; i < span.argument_count; i++)
        halves->arguments.items[halves->arguments.count++] = span.arguments[i];
    halves->all.items[halves->all.count++] = (struct swl_half){ span.track,
                                                                span.label,
                                                                scope,
                                                                (uint32_t)serial,
                                                                batch->launch,
                                                                batch->traits[row],
                                                                span.task,
                                                                at,
                                                                at,
                                                                first,
                                                                span.argument_count };
    return true;
}

bool swl_halves_add_hole(struct swl_halves *halves, const struct swl_hole *hole)
{
    size_t count = halves->hole_begins.count + 1;
    if (!swl_array_reserve(&halves->hole_begins, count) ||
        !swl_array_reserve(&halves->hole_ends, count))
        return false;
    halves->hole_begins.items[halves->hole_begins.count++] = hole->begin_ns;
    halves->hole_ends.items[halves->hole_ends.count++] = hole->end_ns;
    return true;
}

static int by_time(const void *one, const void *other)
{
    return SWL_ORDER(*(const int64_t *)one, *(const int64_t *)other);
}

static bool has_hole(const struct swl_halves *halves, int64_t begin_ns, int64_t end_ns)
{
    return SWL_COUNT_WHILE(i, halves->hole_begins.count, halves->hole_begins.items[i] < end_ns) >
           SWL_COUNT_WHILE(i, halves->hole_ends.count, halves->hole_ends.items[i] <= begin_ns);
}

static int by_key(const struct swl_half *one, const struct swl_half *other)
{
    return SWL_ORDER(one->scope, other->scope)
               ?: SWL_ORDER(one->label->index, other->label->index)
               ?: SWL_ORDER(one->key, other->key);
}

static int by_key_then_time(const void *left, const void *right)
{
    const struct swl_half *one = left, *other = right;
    return by_key(one, other)
               ?: SWL_ORDER(one->begin.ns, other->begin.ns)
               ?: SWL_ORDER(one->serial, other->serial);
}

/* Lanes have no order within one tick, so there the half that the key awaits comes first. */
static void break_tie(struct swl_half *half, const struct swl_half *end, bool wants_begin)
{
    for (struct swl_half *other = half;
         other < end && !by_key(half, other) && other->begin.ns == half->begin.ns; other++) {
        if (other->traits.has_begin == wants_begin) {
            struct swl_half first = *other;
            *other = *half;
            *half = first;
            return;
        }
    }
}

static void join(const struct swl_halves *halves, struct swl_half *span, const struct swl_half *end)
{
    span->end = end->end;
    span->traits.has_end = true;
    if (has_hole(halves, span->begin.ns, end->end.ns))
        span->traits.state = SWL_SPAN_UNCERTAIN;
    else if (end->traits.state != SWL_SPAN_CLOSED)
        span->traits.state = end->traits.state;
}

void swl_halves_pair(struct swl_halves *halves)
{
    struct swl_half *all = halves->all.items, *open = NULL;
    size_t count = halves->all.count, kept = 0;
    swl_array_sort(&halves->all, by_key_then_time);
    swl_array_sort(&halves->hole_begins, by_time);
    swl_array_sort(&halves->hole_ends, by_time);
    for (size_t i = 0; i <= count; i++) {
        bool same = open && i < count && !by_key(open, &all[i]);
        if (i < count)
            break_tie(&all[i], all + count, !same);
        if (same && all[i].traits.has_end) {
            join(halves, open, &all[i]);
            open = NULL;
            continue;
        }
        if (open) {
            bool goes_on = !same && !has_hole(halves, open->begin.ns, INT64_MAX);
            open->traits.state = goes_on ? SWL_SPAN_OPEN : SWL_SPAN_PARTIAL;
            open->end.ticks = 0;
        }
        if (i == count)
            break;
        struct swl_half *span = &all[kept++];
        *span = all[i];
        span->traits.kind = SWL_SPAN_KEYED;
        span->traits.depth = 0;
        if (span->traits.has_end)
            span->traits.state = SWL_SPAN_PARTIAL;
        open = span->traits.has_end ? NULL : span;
    }
    halves->all.count = kept;
}

void swl_halves_free(struct swl_halves *halves)
{
    free(halves->all.items);
    free(halves->arguments.items);
    free(halves->hole_begins.items);
    free(halves->hole_ends.items);
}
