#include "export/levels.h"

#include "base/order.h"

#include <stdlib.h>
#include <string.h>

static size_t count_free_by(const struct swl_levels *levels, int64_t ns)
{
    return SWL_COUNT_WHILE(i, levels->by_time.count, levels->by_time.items[i].free_ns <= ns);
}

/* The place after the last entry below `end` that has not moved on; 0 if there is none. */
static size_t last_live(struct swl_level *all, size_t end)
{
    size_t found = end;
    while (found && all[found - 1].skip)
        found -= all[found - 1].skip;
    while (end != found) {
        size_t next = end - all[end - 1].skip;
        all[end - 1].skip = (uint32_t)(end - found);
        end = next;
    }
    return found;
}

static void compact(struct swl_levels *levels)
{
    size_t kept = 0;
    for (size_t i = 0; i < levels->by_time.count; i++)
        if (!levels->by_time.items[i].skip)
            levels->by_time.items[kept++] = levels->by_time.items[i];
    levels->by_time.count = kept;
}

/* Spans mostly come as they end, and in that order the level that came free last needs the fewest.
 */
bool swl_levels_search(struct swl_levels *levels, int64_t begin_ns, int64_t end_ns,
                       uint32_t *number)
{
    size_t count = levels->by_time.count;
    struct swl_level *all = levels->by_time.items;
    bool in_order = !count || all[count - 1].free_ns <= end_ns;
    size_t fitting = last_live(all, count_free_by(levels, begin_ns));
    *number = fitting ? all[fitting - 1].number : levels->count++;
    if (fitting)
        all[fitting - 1].skip = 1;
    if (!in_order || count > 2 * (size_t)levels->count)
        compact(levels);
    size_t place = in_order ? levels->by_time.count : count_free_by(levels, end_ns);
    if (!swl_array_reserve(&levels->by_time, levels->by_time.count + 1))
        return false;
    all = levels->by_time.items;
    memmove(&all[place + 1], &all[place], (levels->by_time.count++ - place) * sizeof *all);
    all[place] = (struct swl_level){ end_ns, *number, 0 };
    return true;
}

void swl_levels_free(struct swl_levels *levels)
{
    free(levels->by_time.items);
    *levels = (struct swl_levels){ 0 };
}
