/* A priority queue: the least key comes first, in `items[0]`. Zeroed, it is empty. */
#ifndef SWL_BASE_HEAP_H
#define SWL_BASE_HEAP_H

#include "base/array.h"
#include "base/order.h"

#include <stdint.h>

/* Ordered by each member in turn. */
struct swl_heap_key {
    int64_t first, second;
    size_t index;
};

struct swl_heap {
    struct swl_heap_key *items;
    size_t count, capacity;
};

static inline int swl_heap_order(const struct swl_heap_key *a, const struct swl_heap_key *b)
{
    return SWL_ORDER(a->first, b->first) ?: SWL_ORDER(a->second, b->second) ?: SWL_ORDER(a->index, b->index);
}

/* False when memory is out. */
static inline bool swl_heap_push(struct swl_heap *heap, struct swl_heap_key key)
{
    if (!swl_array_reserve(heap, heap->count + 1))
        return false;
    size_t at = heap->count++;
    for (; at && swl_heap_order(&key, &heap->items[(at - 1) / 2]) < 0; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = key;
    return true;
}

static inline struct swl_heap_key swl_heap_pop(struct swl_heap *heap)
{
    struct swl_heap_key *items = heap->items, least = items[0], last = items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && swl_heap_order(&items[child + 1], &items[child]) < 0;
        if (swl_heap_order(&last, &items[child]) <= 0)
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return least;
}

#endif
