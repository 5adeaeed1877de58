/* Makes one row of a begin and its end, by Chrome's rules: they nest on a thread or within an id.
 */
#include "input/chrome/trace.h"

#include <string.h>

#define MOST_OPEN (1u << 20)
#define MOST_SEARCHED 64

struct begun {
    struct swl_chrome_row *row; /* only as long as its arguments need; NULL if the slot is free */
    uint32_t outer;             /* the slot of the begin before it, or the next free one */
};

struct pairing {
    struct swl_chrome *trace;
    SWL_ARRAY(struct begun) slots;
    struct swl_map innermost;
    uint32_t free_slot;
};

static int begin(struct pairing *pairing, const struct swl_chrome_row *row)
{
    struct swl_error *error = pairing->trace->error;
    uint32_t slot = pairing->free_slot;
    if (slot != SWL_MAP_NONE)
        pairing->free_slot = pairing->slots.items[slot].outer;
    else if ((slot = (uint32_t)pairing->slots.count) == MOST_OPEN)
        return swl_fail(
            error, SWL_ERROR_LIMIT,
            "it is beyond the limit of %u spans open at once; see that its begins have ends",
            MOST_OPEN);
    else if (!swl_array_reserve(&pairing->slots, slot + 1))
        return swl_fail_memory(error);
    pairing->slots.count += slot == pairing->slots.count;
    struct begun *begun = &pairing->slots.items[slot];
    *begun = (struct begun){ malloc(swl_chrome_row_bytes(row)),
                             swl_map_get(&pairing->innermost, row->pair, 0) };
    if (!begun->row || !swl_map_put(&pairing->innermost, row->pair, 0, slot))
        return swl_fail_memory(error);
    memcpy(begun->row, row, swl_chrome_row_bytes(row));
    return 0;
}

/* Without an end, the span is open. */
static int finish(struct pairing *pairing, uint32_t slot, const struct swl_chrome_row *end)
{
    struct begun *begun = &pairing->slots.items[slot];
    struct swl_chrome_row span;
    memcpy(&span, begun->row, swl_chrome_row_bytes(begun->row));
    span.kind = SWL_CHROME_SPAN;
    span.end_ns = end ? end->begin_ns : SWL_CHROME_OPEN;
    for (size_t i = 0; end && i < end->argument_count; i++) {
        if (span.argument_count < SWL_COUNT(span.arguments))
            span.arguments[span.argument_count++] = end->arguments[i];
        else
            pairing->trace->faults[SWL_CHROME_SURPLUS_ARGUMENT]++;
    }
    free(begun->row);
    *begun = (struct begun){ NULL, pairing->free_slot };
    pairing->free_slot = slot;
    return swl_chrome_add_row(pairing->trace, &span);
}

/* The innermost begin of that name; or, since an end need not repeat the name, the innermost. */
static int end(struct pairing *pairing, const struct swl_chrome_row *row)
{
    struct begun *slots = pairing->slots.items;
    uint32_t innermost = swl_map_get(&pairing->innermost, row->pair, 0), *named = &innermost;
    if (innermost == SWL_MAP_NONE) {
        pairing->trace->faults[SWL_CHROME_LONE_END]++;
        return 0;
    }
    for (int depth = 0; memcmp(&slots[*named].row->name, &row->name, sizeof row->name) != 0;) {
        named = &slots[*named].outer;
        if (*named == SWL_MAP_NONE || ++depth == MOST_SEARCHED) {
            named = &innermost;
            break;
        }
    }
    uint32_t slot = *named;
    *named = slots[slot].outer;
    if (innermost == SWL_MAP_NONE)
        swl_map_remove(&pairing->innermost, row->pair, 0);
    else if (!swl_map_put(&pairing->innermost, row->pair, 0, innermost))
        return swl_fail_memory(pairing->trace->error);
    return finish(pairing, slot, row);
}

static int take_half(void *pairing, void *record)
{
    const struct swl_chrome_row *row = record;
    return row->kind == SWL_CHROME_BEGIN ? begin(pairing, row) : end(pairing, row);
}

int swl_chrome_pair(struct swl_chrome *trace)
{
    struct pairing pairing = { trace, .free_slot = SWL_MAP_NONE };
    int rc = swl_sorter_walk(&trace->halves, take_half, &pairing, trace->error);
    for (uint32_t slot = 0; slot < pairing.slots.count; slot++) {
        if (rc == 0 && pairing.slots.items[slot].row)
            rc = finish(&pairing, slot, NULL);
        free(pairing.slots.items[slot].row);
    }
    free(pairing.slots.items);
    swl_map_free(&pairing.innermost);
    swl_sorter_free(&trace->halves);
    return rc;
}
