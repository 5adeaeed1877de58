/* Statistics of counters, and of the arguments of each name. */
#ifndef SWL_REPORT_USAGE_VALUES_H
#define SWL_REPORT_USAGE_VALUES_H

#include "base/array.h"
#include "base/map.h"
#include "report/summary/tally.h"

struct swl_value_row {
    const struct swl_label *label;
    const struct swl_label *owner; /* the spans that have the argument; NULL for a counter */
    struct swl_value_sums values;
    double held_sum, held_ns; /* of a counter: each value times how long it stood, and that time */
};

struct swl_latest_sample {
    struct swl_sample sample;
    uint32_t row;
};

/* Zeroed, it is empty. */
struct swl_values {
    SWL_ARRAY(struct swl_value_row) rows; /* in the order of first sight */
    struct swl_map places;                /* label, owner -> rows */
    SWL_ARRAY(struct swl_latest_sample) latest;
    struct swl_map latest_places; /* track, label -> latest */
};

/* Adds to the row with that label and owner. False when memory is out. */
bool swl_values_merge(struct swl_values *values, struct swl_value_row more);

/* A counter's mean is over time, unless no time passed between its samples. */
double swl_value_mean(const struct swl_value_row *row);

/* False when memory is out. */
bool swl_values_sample(struct swl_values *values, const struct swl_sample *sample);

void swl_values_free(struct swl_values *values);

#endif
