#include "report/usage/steps.h"

#include "base/order.h"
#include "report/place.h"
#include "swl_region.h"
#include "timeline/selection/step.h"

bool swl_steps_add(struct swl_steps *steps, const struct swl_span *span, uint64_t number)
{
    if (steps->of_rank.count == SWL_MOST_STEP_SPANS) {
        steps->cut_short = true;
        return true;
    }
    steps->label = steps->label ? steps->label : span->label;
    return swl_array_append(
        &steps->of_rank,
        (struct swl_step_span){ span->track, number, span->begin.ns, span->end.ns });
}

bool swl_steps_join(struct swl_steps *steps, const struct swl_steps *own)
{
    size_t count = SWL_MIN(own->of_rank.count, SWL_MOST_STEP_SPANS - steps->of_rank.count);
    steps->cut_short |= own->cut_short || count < own->of_rank.count;
    if (own->label && !steps->name)
        steps->name =
            swl_names_step(own->label, "ProfilerStep") ? "ProfilerStep" : own->label->common->text;
    if (!swl_array_reserve(&steps->of_rank, steps->of_rank.count + count))
        return false;
    for (size_t i = 0; i < count; i++)
        steps->of_rank.items[steps->of_rank.count++] = own->of_rank.items[i];
    return true;
}

static bool is_on_host(const struct swl_step_span *span)
{
    return span->track->lane->meta.role == SWL_HOST_THREAD;
}

static int host_first_then_by_track(const void *a, const void *b)
{
    const struct swl_step_span *one = a, *other = b;
    return SWL_ORDER(is_on_host(other), is_on_host(one))
               ?: SWL_ORDER(one->track->index, other->track->index)
               ?: SWL_ORDER(one->begin_ns, other->begin_ns);
}

/* Its place in `all`, or SWL_MAP_NONE when memory is out. It is mostly the one that is guessed. */
static uint32_t find_step(struct swl_steps *steps, uint64_t number, uint32_t guess)
{
    if (guess < steps->all.count && steps->all.items[guess].number == number)
        return guess;
    uint32_t place = swl_map_get(&steps->places, number, 0);
    if (place != SWL_MAP_NONE)
        return place;
    place = (uint32_t)steps->all.count;
    struct swl_run_step step = { number, INT64_MAX, 0, place };
    return swl_array_append(&steps->all, step) && swl_map_put(&steps->places, number, 0, place)
               ? place
               : SWL_MAP_NONE;
}

static void count_step(struct swl_run_step *step, const struct swl_step_span *span)
{
    step->shortest_ns = SWL_MIN(step->shortest_ns, span->end_ns - span->begin_ns);
    step->longest_ns = SWL_MAX(step->longest_ns, span->end_ns - span->begin_ns);
}

static void sort_spans(struct swl_steps *steps)
{
    const struct swl_step_span *spans = steps->of_rank.items;
    size_t sorted = 1;
    while (sorted < steps->of_rank.count &&
           host_first_then_by_track(&spans[sorted - 1], &spans[sorted]) <= 0)
        sorted++;
    if (sorted < steps->of_rank.count)
        swl_array_sort(&steps->of_rank, host_first_then_by_track);
}

static bool mark(struct swl_steps *steps, const struct swl_step_span *spans, size_t count,
                 struct swl_rank_steps *rank)
{
    if (!(rank->marks = malloc(count * sizeof *rank->marks)))
        return false;
    rank->track = spans->track;
    for (uint32_t place = 0; rank->count < count; spans++, place++) {
        place = find_step(steps, spans->number, place);
        rank->marks[rank->count++] =
            (struct swl_step_mark){ spans->begin_ns, (float)(spans->end_ns - spans->begin_ns),
                                    place };
    }
    return true;
}

/* A device may repeat its host's steps, and then only the host's count. */
bool swl_steps_end_rank(struct swl_steps *steps)
{
    struct swl_rank_steps *rank = swl_array_push(&steps->ranks);
    const struct swl_step_span *spans = steps->of_rank.items, *most = NULL;
    size_t count = steps->of_rank.count, most_count = 0;
    uint32_t place = 0;
    sort_spans(steps);
    steps->of_rank.count = 0;
    for (size_t i = 0, first = 0; i < count && is_on_host(&spans[i]) == is_on_host(spans); i++) {
        if ((place = find_step(steps, spans[i].number, place)) == SWL_MAP_NONE)
            return false;
        count_step(&steps->all.items[place++], &spans[i]);
        first = spans[i].track == spans[first].track ? first : i;
        if (i + 1 - first > most_count)
            most = &spans[first], most_count = i + 1 - first;
    }
    return rank && (!most || mark(steps, most, most_count, rank));
}

static int by_number(const void *a, const void *b)
{
    return SWL_ORDER(((const struct swl_run_step *)a)->number,
                     ((const struct swl_run_step *)b)->number);
}

static int longest_first(const void *a, const void *b, void *context)
{
    const struct swl_run_step *all = context;
    uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
    return SWL_ORDER(all[other].longest_ns, all[one].longest_ns) ?: SWL_ORDER(one, other);
}

bool swl_steps_finish(struct swl_steps *steps)
{
    struct swl_run_step *all = steps->all.items;
    size_t count = steps->all.count;
    if (!count)
        return true;
    uint32_t *places = malloc(count * sizeof *places);
    if (!places)
        return false;
    swl_array_sort(&steps->all, by_number);
    for (uint32_t i = 0; i < count; i++)
        places[all[i].first_place] = i;
    for (size_t r = 0; r < steps->ranks.count; r++)
        for (size_t i = 0; i < steps->ranks.items[r].count; i++)
            steps->ranks.items[r].marks[i].step = places[steps->ranks.items[r].marks[i].step];

    qsort_r(places, count, sizeof *places, longest_first, all);
    steps->median_ns = all[places[count / 2]].longest_ns;
    steps->p99_ns = all[places[count / 100]].longest_ns;
    steps->slowest_count = SWL_MIN(count, SWL_SLOWEST_STEPS);
    for (size_t i = 0; i < steps->slowest_count; i++)
        steps->slowest[i].step = places[i];
    free(places);
    return true;
}

/* The last mark that begins by then; the first does. */
static size_t find_mark(const struct swl_rank_steps *rank, int64_t ns, size_t guess)
{
    const struct swl_step_mark *mark = rank->marks;
    for (size_t i = guess; i < guess + 2 && i + 1 < rank->count; i++)
        if (mark[i].begin_ns <= ns && ns < mark[i + 1].begin_ns)
            return i;
    for (size_t left = rank->count; left > 1; left -= left / 2)
        mark += mark[left / 2].begin_ns <= ns ? left / 2 : 0;
    return (size_t)(mark - rank->marks);
}

const struct swl_step_mark *swl_step_at(const struct swl_steps *steps,
                                        const struct swl_track *track, int64_t ns, size_t *latest)
{
    const struct swl_rank_steps *rank = &steps->ranks.items[track->lane->device->rank->index];
    if (!rank->count || (track != rank->track && !swl_comparable(track, rank->track)) ||
        ns < rank->marks->begin_ns)
        return NULL;
    const struct swl_step_mark *mark = &rank->marks[ *latest = find_mark(rank, ns, *latest)];
    return (float)(ns - mark->begin_ns) <= mark->length_ns ? mark : NULL;
}

void swl_steps_free(struct swl_steps *steps)
{
    for (size_t i = 0; i < steps->ranks.count; i++)
        free(steps->ranks.items[i].marks);
    free(steps->ranks.items);
    free(steps->all.items);
    free(steps->of_rank.items);
    swl_map_free(&steps->places);
}
