/* Sorting, and searching what is sorted. */
#ifndef SWL_BASE_ORDER_H
#define SWL_BASE_ORDER_H

#include <stdlib.h>

/* -1, 0 or 1, as qsort() wants it. */
#define SWL_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* An empty array has no items, and qsort() takes no NULL. */
#define swl_array_sort(array, compare)                                                           \
    ((array)->count                                                                              \
         ? qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), (compare)) \
         : (void)0)

/* For how many of the indexes `at` below `count` the test holds. Those must be the first ones. */
#define SWL_COUNT_WHILE(at, count, test)                 \
    __extension__({                                      \
        size_t low_ = 0;                                 \
        for (size_t high_ = (count); low_ < high_;) {    \
            const size_t at = low_ + (high_ - low_) / 2; \
            if (test)                                    \
                low_ = (at) + 1;                         \
            else                                         \
                high_ = (at);                            \
        }                                                \
        low_;                                            \
    })

#endif
