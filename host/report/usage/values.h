/* Statistics of counters, and of the arguments of each name. */
#ifndef SWL_REPORT_USAGE_VALUES_H
#define SWL_REPORT_USAGE_VALUES_H

#include "base/array.h"
#include "base/map.h"
#include "timeline/event.h"

struct swl_value_row {
    const struct swl_label *label;
    const struct swl_label *owner; /* the spans that have the argument; NULL for a counter */
    uint64_t count;
    int64_t least, most;
    double sum;
    double held_sum, held_ns; /* of a counter: each value times how long it stood, and that time */
};

/* Zeroed, it is empty. */
struct swl_values {
    SWL_ARRAY(struct swl_value_row) rows; /* in the order of first sight */
    struct swl_map places;                /* label, owner -> rows */
    SWL_ARRAY(struct swl_sample) latest;
    struct swl_map latest_places; /* track, label -> latest */
};

/* The place of that row, or SWL_MAP_NONE when memory is out. */
uint32_t swl_values_find(struct swl_values *values, const struct swl_label *label,
                         const struct swl_label *owner);

static inline void swl_value_add(struct swl_value_row *row, int64_t value)
{
    row->count++;
    row->sum += (double)value;
    row->least = SWL_MIN(row->least, value);
    row->most = SWL_MAX(row->most, value);
}

/* A counter's mean is over time, unless no time passed between its samples. */
double swl_value_mean(const struct swl_value_row *row);

/* False when memory is out. */
bool swl_values_sample(struct swl_values *values, const struct swl_sample *sample);

void swl_values_end_rank(struct swl_values *values);
void swl_values_free(struct swl_values *values);

#endif
