#include "report/status/arrivals.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

struct counter {
    struct swl_attendance *attendance;
    const struct swl_timeline *timeline;
    SWL_ARRAY(uint8_t) places; /* for each label, 1 + its place among the names; 0 = not sought */
    struct swl_error *error;
};

static size_t place_of(const struct swl_attendance *attendance, const char *name)
{
    size_t place = 0;
    while (place < attendance->name_count && strcmp(attendance->names[place], name) != 0)
        place++;
    return place;
}

static int count_span(void *context, const struct swl_span *span, bool opened)
{
    struct counter *counter = context;
    struct swl_attendance *attendance = counter->attendance;
    (void)opened;
    if (!swl_array_reserve(&counter->places, (size_t)span->label->index + 1))
        return swl_fail_memory(counter->error);
    uint8_t *place = &counter->places.items[span->label->index];
    if (!*place)
        *place = (uint8_t)(1 + place_of(attendance, span->label->text));
    if (*place > attendance->name_count || span->kind > SWL_SPAN_KEYED)
        return 0;
    struct swl_arrivals *arrivals =
        &attendance->parties[swl_party_of(counter->timeline, span->track->lane)][*place - 1];
    *arrivals = (struct swl_arrivals){ arrivals->count + 1, span->task, span->has_task };
    return 0;
}

/* NULL if they are too large, or cannot be read again as they were. */
static struct swl_timeline *open_whole(const struct swl_timeline *tails, uint64_t most_bytes)
{
    const struct swl_timeline_options reading = { .separate_hosts = true, .tolerant = true };
    struct swl_timeline *whole = NULL;
    struct swl_error ignored;
    uint64_t bytes = 0;
    for (size_t i = 0; i < tails->rank_count; i++)
        for (size_t j = 0; j < tails->ranks[i].part_count; j++)
            bytes += tails->ranks[i].parts[j].bytes;
    if (bytes <= most_bytes && swl_timeline_reopen(tails, reading, &whole, &ignored) == 0 &&
        whole->rank_count == tails->rank_count && swl_party_count(whole) == swl_party_count(tails))
        return whole;
    swl_timeline_close(whole);
    return NULL;
}

int swl_attendance_take(struct swl_attendance *attendance, struct swl_timeline *tails,
                        uint64_t most_bytes, struct swl_error *error)
{
    attendance->parties = calloc(swl_party_count(tails), sizeof *attendance->parties);
    if (!attendance->parties)
        return swl_fail_memory(error);
    struct swl_timeline *whole = open_whole(tails, most_bytes);
    struct counter counter = { attendance, whole ?: tails, .error = error };
    attendance->whole = whole != NULL;
    int rc = swl_timeline_walk(whole ?: tails,
                               &(struct swl_visitor){ &counter, .span = count_span }, error);
    swl_timeline_close(whole);
    free(counter.places.items);
    return rc;
}
