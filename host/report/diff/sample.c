#include "report/diff/sample.h"

#include "timeline/selection/step.h"

#include <stdlib.h>

/* The spans of one name on one lane. */
struct series {
    struct swl_change_side *whole, *part; /* NULL if the diff leaves the name out */
    uint64_t step, count_in_step;
    bool is_step;
};

struct sampler {
    struct swl_diff *diff;
    enum swl_side side;
    size_t most;
    const char *step_name;
    uint64_t *steps_ended; /* for each lane */
    struct swl_map places; /* lane, label -> series */
    SWL_ARRAY(struct series) series;
    struct swl_error *error;
};

/* The finaliser of splitmix64. Saved summaries hold the keys, so they must not change. */
static uint64_t mixed(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9u;
    value = (value ^ value >> 27) * 0x94d049bb133111ebu;
    return value ^ value >> 31;
}

static struct series *series_of(struct sampler *sampler, const struct swl_timeline_lane *lane,
                                const struct swl_label *label)
{
    uint32_t index = swl_map_get(&sampler->places, lane->index, label->index);
    if (index != SWL_MAP_NONE)
        return &sampler->series.items[index];
    struct swl_change *change = swl_diff_find(sampler->diff, swl_change_name_of(label));
    struct swl_change *part =
        change ? swl_diff_find_part(sampler->diff, change, swl_change_place_of(lane->device))
               : NULL;
    struct series *series = swl_array_push(&sampler->series);
    if (!series || !swl_map_put(&sampler->places, lane->index, label->index,
                                (uint32_t)sampler->series.count - 1))
        return NULL;
    *series = (struct series){ part ? &change->sides[sampler->side] : NULL,
                               part ? &part->sides[sampler->side] : NULL,
                               .is_step = swl_names_step(label, sampler->step_name) };
    return series;
}

/* Without a task id, a span is known by its lane, its step and its place in that step. */
static uint64_t key_in_turn(struct series *series, uint32_t lane, uint64_t step)
{
    series->count_in_step = series->step == step ? series->count_in_step + 1 : 1;
    series->step = step;
    return mixed(mixed(step << 20 | lane) + series->count_in_step);
}

static int on_batch(void *context, const struct swl_batch *batch)
{
    struct sampler *sampler = context;
    const struct swl_timeline_lane *lane = batch->track->lane;
    uint64_t *step = &sampler->steps_ended[lane->index];
    for (size_t row = 0; row < batch->count; row++) {
        struct swl_traits traits = batch->traits[row];
        if (traits.kind > SWL_SPAN_KEYED || traits.state != SWL_SPAN_CLOSED)
            continue;
        struct series *series = series_of(sampler, lane, batch->label[row]);
        if (!series)
            return swl_fail_memory(sampler->error);
        uint64_t key = traits.has_task ? mixed(~batch->task[row])
                                       : key_in_turn(series, lane->meta.lane, *step);
        struct swl_keyed_length span = { key >> SWL_KEY_SHIFT << SWL_KEY_SHIFT,
                                         batch->inside_ns[row] };
        *step += series->is_step;
        if (series->part && (!swl_distribution_add(&series->whole->lengths, span.ns) ||
                             (swl_pair_sample_wants(&series->part->sample, span.key) &&
                              !swl_pair_sample_add(&series->part->sample, span, sampler->most))))
            return swl_fail_memory(sampler->error);
    }
    return 0;
}

static int on_rank_done(void *context, size_t rank_index)
{
    struct sampler *sampler = context;
    (void)rank_index;
    swl_map_free(&sampler->places);
    sampler->series.count = 0;
    return 0;
}

int swl_diff_sample(struct swl_diff *diff, enum swl_side side, struct swl_timeline *timeline,
                    size_t most, struct swl_error *error)
{
    struct sampler sampler = { diff,
                               side,
                               most,
                               timeline->selection.step,
                               calloc(timeline->lane_count + 1, sizeof *sampler.steps_ended),
                               .error = error };
    const struct swl_visitor visitor = { &sampler, on_batch, .rank_done = on_rank_done };
    int rc =
        sampler.steps_ended ? swl_timeline_walk(timeline, &visitor, error) : swl_fail_memory(error);
    swl_map_free(&sampler.places);
    free(sampler.series.items);
    free(sampler.steps_ended);
    return rc;
}
