#include "report/usage/values.h"

#include <stdlib.h>

/* The place of that row, or SWL_MAP_NONE when memory is out. */
static uint32_t find_row(struct swl_values *values, const struct swl_label *label,
                         const struct swl_label *owner)
{
    uint32_t place = swl_map_get(&values->places, label->index, (uintptr_t)owner);
    if (place != SWL_MAP_NONE)
        return place;
    place = (uint32_t)values->rows.count;
    struct swl_value_row row = { label, owner, .values = SWL_NO_VALUES };
    bool fine = swl_array_append(&values->rows, row) &&
                swl_map_put(&values->places, label->index, (uintptr_t)owner, place);
    return fine ? place : SWL_MAP_NONE;
}

bool swl_values_merge(struct swl_values *values, struct swl_value_row more)
{
    uint32_t place = find_row(values, more.label, more.owner);
    if (place == SWL_MAP_NONE)
        return false;
    struct swl_value_row *row = &values->rows.items[place];
    row->values.count += more.values.count;
    row->values.least = SWL_MIN(row->values.least, more.values.least);
    row->values.most = SWL_MAX(row->values.most, more.values.most);
    row->values.sum += more.values.sum;
    row->held_sum += more.held_sum;
    row->held_ns += more.held_ns;
    return true;
}

double swl_value_mean(const struct swl_value_row *row)
{
    return row->held_ns > 0 ? row->held_sum / row->held_ns
                            : row->values.sum / (double)row->values.count;
}

/* A track's first sample of a name stands for the one before it too. */
static struct swl_latest_sample *find_latest(struct swl_values *values,
                                             const struct swl_sample *sample)
{
    uint32_t track = sample->track->index, label = sample->label->index;
    uint32_t place = swl_map_get(&values->latest_places, track, label);
    if (place != SWL_MAP_NONE)
        return &values->latest.items[place];
    struct swl_latest_sample first = { *sample, find_row(values, sample->label, NULL) };
    place = (uint32_t)values->latest.count;
    return first.row != SWL_MAP_NONE && swl_array_append(&values->latest, first) &&
                   swl_map_put(&values->latest_places, track, label, place)
               ? &values->latest.items[place]
               : NULL;
}

bool swl_values_sample(struct swl_values *values, const struct swl_sample *sample)
{
    struct swl_latest_sample *latest = find_latest(values, sample);
    if (!latest)
        return false;
    struct swl_value_row *row = &values->rows.items[latest->row];
    double ns = (double)SWL_MAX(sample->at.ns - latest->sample.at.ns, 0);
    swl_value_add(&row->values, sample->value);
    row->held_ns += ns;
    row->held_sum += ns * (double)latest->sample.value;
    latest->sample = *sample;
    return true;
}

void swl_values_free(struct swl_values *values)
{
    swl_map_free(&values->latest_places);
    swl_map_free(&values->places);
    free(values->latest.items);
    free(values->rows.items);
}
