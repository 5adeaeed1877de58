#include "spans/batch.h"

#include <string.h>

#define COPY(column) \
    memcpy(to->column, from->column, from->count *(sizeof to->column / SWL_BATCH_ROWS))

bool swl_batch_copy(struct swl_batch *to, const struct swl_batch *from, bool with_stamps)
{
    if (!swl_array_reserve(&to->arguments, from->arguments.count))
        return false;
    to->track = from->track;
    to->count = from->count;
    to->line = from->line;
    to->links = NULL;
    COPY(label), COPY(traits), COPY(task);
    if (with_stamps)
        COPY(begin_ns), COPY(end_ns), COPY(begin_ticks), COPY(end_ticks), COPY(error_ns);
    if ((to->arguments.count = from->arguments.count)) {
        COPY(first_argument), COPY(argument_count);
        memcpy(to->arguments.items, from->arguments.items,
               from->arguments.count * sizeof *from->arguments.items);
    }
    return true;
}
