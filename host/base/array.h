/* Growing arrays. Zeroed, one is empty; free its `items` when done. */
#ifndef SWL_BASE_ARRAY_H
#define SWL_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define SWL_ARRAY(type)          \
    struct {                     \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }

/* Makes room for `need` items, zeroing new ones. False when memory is out; nothing is lost. */
#define swl_array_reserve(array, need)                                                        \
    ((need) <= (array)->capacity || swl_array_grow(&(array)->items, &(array)->capacity, need, \
                                                   sizeof(__typeof__(*(array)->items))))

/* The place of one more item, or NULL when memory is out. Earlier items may move. */
#define swl_array_push(array) \
    (swl_array_reserve(array, (array)->count + 1) ? &(array)->items[(array)->count++] : NULL)

/* Past the last item. An empty array may have no memory, and C adds not even 0 to NULL. */
#define swl_array_end(array) ((array)->items ? (array)->items + (array)->count : NULL)

/* Adds one item. False when memory is out. */
#define swl_array_append(array, ...)                 \
    (swl_array_reserve(array, (array)->count + 1) && \
     ((array)->items[(array)->count++] = (__VA_ARGS__), true))

#define SWL_COUNT(fixed) (sizeof(fixed) / sizeof((fixed)[0]))
#define SWL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SWL_MAX(a, b) ((a) > (b) ? (a) : (b))

bool swl_array_grow(void *items, size_t *capacity, size_t need, size_t item_bytes);

#endif
