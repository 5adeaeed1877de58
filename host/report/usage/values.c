#include "report/usage/values.h"

#include <stdlib.h>

uint32_t swl_values_find(struct swl_values *values, const struct swl_label *label,
                         const struct swl_label *owner)
{
    uint32_t place = swl_map_get(&values->places, label->index, (uintptr_t)owner);
    if (place != SWL_MAP_NONE)
        return place;
    place = (uint32_t)values->rows.count;
    struct swl_value_row row = { label, owner, .least = INT64_MAX, .most = INT64_MIN };
    bool fine = swl_array_append(&values->rows, row) &&
                swl_map_put(&values->places, label->index, (uintptr_t)owner, place);
    return fine ? place : SWL_MAP_NONE;
}

double swl_value_mean(const struct swl_value_row *row)
{
    return row->held_ns > 0 ? row->held_sum / row->held_ns : row->sum / (double)row->count;
}

bool swl_values_sample(struct swl_values *values, const struct swl_sample *sample)
{
    uint32_t track = sample->track->index, label = sample->label->index;
    uint32_t place = swl_values_find(values, sample->label, NULL);
    uint32_t latest = swl_map_get(&values->latest_places, track, label);
    if (place == SWL_MAP_NONE)
        return false;
    struct swl_value_row *row = &values->rows.items[place];
    swl_value_add(row, sample->value);
    if (latest == SWL_MAP_NONE)
        return swl_array_append(&values->latest, *sample) &&
               swl_map_put(&values->latest_places, track, label,
                           (uint32_t)values->latest.count - 1);
    const struct swl_sample *before = &values->latest.items[latest];
    double ns = (double)SWL_MAX(sample->at.ns - before->at.ns, 0);
    row->held_ns += ns;
    row->held_sum += ns * (double)before->value;
    values->latest.items[latest] = *sample;
    return true;
}

void swl_values_end_rank(struct swl_values *values)
{
    values->latest.count = 0;
    swl_map_free(&values->latest_places);
}

void swl_values_free(struct swl_values *values)
{
    swl_values_end_rank(values);
    swl_map_free(&values->places);
    free(values->latest.items);
    free(values->rows.items);
}
