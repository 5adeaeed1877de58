#include "report/diff/pairs.h"

#include "base/order.h"

#include <math.h>

#define HEAVY_SHARE 0.8

void swl_pair_sample_halve(struct swl_pair_sample *sample, unsigned halvings)
{
    size_t kept = 0;
    sample->halvings = SWL_MAX(sample->halvings, halvings);
    for (size_t i = 0; i < sample->all.count; i++)
        if (swl_pair_sample_wants(sample, sample->all.items[i].key))
            sample->all.items[kept++] = sample->all.items[i];
    sample->all.count = kept;
}

bool swl_pair_sample_add(struct swl_pair_sample *sample, struct swl_keyed_length span, size_t most)
{
    if (!swl_array_append(&sample->all, span))
        return false;
    while (sample->all.count > most)
        swl_pair_sample_halve(sample, sample->halvings + 1);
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
    int64_t low_ns = first[(count - 1) / 2].ns, high_ns = first[count / 2].ns;
    return fmax(((double)low_ns + (double)high_ns) / 2, 1);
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
        else if (!swl_array_append(&ratios->pairs,
                                   (struct swl_pair){ old_ns, log(new_ns / old_ns) }))
            return false;
    }
    return true;
}

static double shorter_ns(const struct swl_pair *pair)
{
    return pair->old_ns * exp(fmin(pair->log_ratio, 0));
}

static double longer_ns(const struct swl_pair *pair)
{
    return pair->old_ns * exp(fmax(pair->log_ratio, 0));
}

static int heaviest_first(const void *a, const void *b)
{
    return SWL_ORDER(shorter_ns(b), shorter_ns(a));
}

static int longest_first(const void *a, const void *b)
{
    return SWL_ORDER(longer_ns(b), longer_ns(a));
}

static int by_ratio(const void *a, const void *b)
{
    return SWL_ORDER(((const struct swl_pair *)a)->log_ratio,
                     ((const struct swl_pair *)b)->log_ratio);
}

/* Puts the chosen first, and returns their count. The very heaviest may be a warm-up. */
static size_t choose(struct swl_ratios *ratios, enum swl_pair_choice choice)
{
    size_t count = ratios->pairs.count, heavy = 1;
    double total_ns = 0;
    if (choice == SWL_ALL_PAIRS)
        return count;
    swl_array_sort(&ratios->pairs, choice == SWL_LONG_PAIRS ? longest_first : heaviest_first);
    if (choice == SWL_LONG_PAIRS)
        return count / 2;
    for (size_t i = 1; i < count; i++)
        total_ns += shorter_ns(&ratios->pairs.items[i]);
    for (double ns = 0; heavy < count && ns < HEAVY_SHARE * total_ns; heavy++)
        ns += shorter_ns(&ratios->pairs.items[heavy]);
    return heavy <= count / 2 ? SWL_MIN(SWL_MAX(heavy, SWL_FEWEST_PAIRS), count / 2) : 0;
}

bool swl_ratios_suffice(const struct swl_ratios *ratios)
{
    return ratios->pairs.count >= SWL_FEWEST_PAIRS && ratios->unpaired <= ratios->pairs.count / 2;
}

/* A trimmed mean, whose error follows from the winsorised variance (Tukey and McLaughlin). */
struct swl_paired_change swl_ratios_weigh(struct swl_ratios *ratios, enum swl_pair_choice choice)
{
    size_t count = choose(ratios, choice), cut = count / 4, middle = count / 2;
    struct swl_pair *pairs = ratios->pairs.items;
    if (count < SWL_FEWEST_PAIRS || !swl_ratios_suffice(ratios))
        return (struct swl_paired_change){ 0 };
    qsort(pairs, count, sizeof *pairs, by_ratio);
    double least = pairs[cut].log_ratio, most = pairs[count - 1 - cut].log_ratio;
    double kept = (double)(count - 2 * cut), inner = 0, squares = 0;
    for (size_t i = cut; i < count - cut; i++)
        inner += pairs[i].log_ratio;
    double mean = (inner + (double)cut * (least + most)) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(fmin(fmax(pairs[i].log_ratio, least), most) - mean, 2);
    return (struct swl_paired_change){ count, inner / kept, sqrt(squares / (kept * (kept - 1))),
                                       kept - 1, pairs[middle].old_ns };
}
