#include "report/diff/pairs.h"

#include "base/order.h"
#include "report/causes/statistics.h"

#include <math.h>

#define FEWEST_PAIRS 5

bool swl_pair_sample_add(struct swl_pair_sample *sample, struct swl_keyed_length span, size_t most)
{
    if (!swl_array_append(&sample->all, span))
        return false;
    while (sample->all.count > most) {
        size_t kept = 0;
        sample->halvings++;
        for (size_t i = 0; i < sample->all.count; i++)
            if (swl_pair_sample_wants(sample, sample->all.items[i].key))
                sample->all.items[kept++] = sample->all.items[i];
        sample->all.count = kept;
    }
    return true;
}

static int by_key_then_length(const void *a, const void *b)
{
    const struct swl_keyed_length *one = a, *other = b;
    return SWL_ORDER(one->key, other->key) ?: SWL_ORDER(one->ns, other->ns);
}

/* Passes all spans of the next key, from repeated runs or a reused id, and returns their median. */
static double take_key(const struct swl_pair_sample *sample, size_t *at)
{
    const struct swl_keyed_length *first = &sample->all.items[*at];
    size_t count = 1;
    while (*at + count < sample->all.count && first[count].key == first->key)
        count++;
    *at += count;
    return fmax(((double)first[(count - 1) / 2].ns + (double)first[count / 2].ns) / 2, 1);
}

static bool has_more(const struct swl_pair_sample *sample, size_t at,
                     const struct swl_pair_sample *other)
{
    return at < sample->all.count && swl_pair_sample_wants(other, sample->all.items[at].key);
}

bool swl_ratios_add(struct swl_ratios *ratios, struct swl_pair_sample *old,
                    struct swl_pair_sample *new)
{
    swl_array_sort(&old->all, by_key_then_length);
    swl_array_sort(&new->all, by_key_then_length);
    for (size_t i = 0, j = 0; has_more(old, i, new) || has_more(new, j, old);) {
        int order = !has_more(old, i, new) ? 1
                    : !has_more(new, j, old)
                        ? -1
                        : SWL_ORDER(old->all.items[i].key, new->all.items[j].key);
        double old_ns = order <= 0 ? take_key(old, &i) : 0;
        double new_ns = order >= 0 ? take_key(new, &j) : 0;
        if (order)
            ratios->unpaired++;
        else if (!swl_array_append(&ratios->logs, log(new_ns / old_ns)))
            return false;
    }
    return true;
}

/* A trimmed mean, whose error follows from the winsorised variance (Tukey and McLaughlin). */
struct swl_paired_change swl_ratios_weigh(struct swl_ratios *ratios)
{
    double *logs = ratios->logs.items, inner = 0, mean = 0, squares = 0;
    size_t count = ratios->logs.count, cut = count / 4;
    if (count < FEWEST_PAIRS || ratios->unpaired > count / 2)
        return (struct swl_paired_change){ 0 };
    swl_sort_doubles(logs, count);
    double least = logs[cut], most = logs[count - 1 - cut], kept = (double)(count - 2 * cut);
    for (size_t i = cut; i < count - cut; i++)
        inner += logs[i];
    mean = (inner + (double)cut * (least + most)) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(fmin(fmax(logs[i], least), most) - mean, 2);
    return (struct swl_paired_change){ count, inner / kept, sqrt(squares / (kept * (kept - 1))),
                                       kept - 1 };
}
