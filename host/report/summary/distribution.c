#include "report/summary/distribution.h"

#include "base/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ALWAYS_EXACT 256 /* lengths */

static int64_t middle_of(const struct swl_distribution *lengths, uint32_t index)
{
    uint32_t bucket = lengths->first_bucket + index;
    uint32_t shift = SWL_MAX(bucket >> SWL_BUCKET_BITS, 1u) - 1;
    int64_t low = (int64_t)(bucket - (shift << SWL_BUCKET_BITS)) << shift;
    int64_t middle = low + ((int64_t)1 << shift) / 2;
    return SWL_MIN(SWL_MAX(middle, lengths->least_ns), lengths->most_ns);
}

static void stretch(struct swl_distribution *lengths, int64_t least_ns, int64_t most_ns)
{
    lengths->least_ns = lengths->count ? SWL_MIN(lengths->least_ns, least_ns) : least_ns;
    lengths->most_ns = lengths->count ? SWL_MAX(lengths->most_ns, most_ns) : most_ns;
}

static uint32_t buckets_needed(const struct swl_distribution *lengths)
{
    return swl_bucket_of(lengths->most_ns) - swl_bucket_of(lengths->least_ns) + 1;
}

/* Makes the buckets reach from the least length to the most, and moves any singles into them. */
static bool cover(struct swl_distribution *lengths)
{
    uint32_t first = swl_bucket_of(lengths->least_ns), count = buckets_needed(lengths);
    if (lengths->buckets && count == lengths->bucket_count)
        return true;
    uint64_t *buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    if (lengths->buckets)
        memcpy(buckets + (lengths->first_bucket - first), lengths->buckets,
               lengths->bucket_count * sizeof *buckets);
    for (size_t i = 0; i < lengths->singles.count; i++)
        buckets[swl_bucket_of(lengths->singles.items[i]) - first]++;
    free(lengths->buckets);
    free(lengths->singles.items);
    memset(&lengths->singles, 0, sizeof lengths->singles);
    lengths->buckets = buckets;
    lengths->first_bucket = first;
    lengths->bucket_count = count;
    return true;
}

bool swl_distribution_add(struct swl_distribution *lengths, int64_t ns)
{
    struct swl_buckets buckets = swl_distribution_buckets(lengths);
    if (swl_buckets_add(&buckets, ns))
        return ++lengths->count;
    stretch(lengths, ns, ns);
    if (lengths->buckets || lengths->count >= SWL_MAX(ALWAYS_EXACT, buckets_needed(lengths))) {
        if (!cover(lengths))
            return false;
        lengths->buckets[swl_bucket_of(ns) - lengths->first_bucket]++;
    } else {
        int64_t *single = swl_array_push(&lengths->singles);
        if (!single)
            return false;
        *single = ns;
        lengths->sorted = false;
    }
    lengths->count++;
    return true;
}

struct swl_buckets swl_distribution_buckets(const struct swl_distribution *lengths)
{
    return (struct swl_buckets){
        lengths->least_ns,
        lengths->buckets ? (uint64_t)(lengths->most_ns - lengths->least_ns) + 1 : 0,
        (uintptr_t)lengths->buckets - lengths->first_bucket * sizeof *lengths->buckets
    };
}

void swl_distribution_recount(struct swl_distribution *lengths)
{
    lengths->count = lengths->singles.count;
    for (uint32_t i = 0; i < lengths->bucket_count; i++)
        lengths->count += lengths->buckets[i];
}

bool swl_distribution_merge(struct swl_distribution *into, const struct swl_distribution *from)
{
    for (size_t i = 0; i < from->singles.count; i++)
        if (!swl_distribution_add(into, from->singles.items[i]))
            return false;
    if (!from->buckets)
        return true;
    stretch(into, from->least_ns, from->most_ns);
    if (!cover(into))
        return false;
    for (uint32_t i = 0; i < from->bucket_count; i++)
        into->buckets[from->first_bucket - into->first_bucket + i] += from->buckets[i];
    into->count += from->count;
    return true;
}

static int shorter_first(const void *a, const void *b)
{
    return SWL_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

int64_t swl_distribution_at(struct swl_distribution *lengths, int64_t place)
{
    if (place <= 1 || (uint64_t)place >= lengths->count)
        return place <= 1 ? lengths->least_ns : lengths->most_ns;
    if (lengths->buckets) {
        uint32_t index = 0;
        while ((place -= (int64_t)lengths->buckets[index]) > 0)
            index++;
        return middle_of(lengths, index);
    }
    if (!lengths->sorted)
        qsort(lengths->singles.items, lengths->count, sizeof(int64_t), shorter_first);
    lengths->sorted = true;
    return lengths->singles.items[place - 1];
}

int64_t swl_distribution_percentile(struct swl_distribution *lengths, unsigned percent)
{
    return swl_distribution_at(lengths, (int64_t)((lengths->count * percent + 99) / 100));
}

/* The sum over all lengths of their distance from `centre`, raised to 1 or 2. */
static double moment(const struct swl_distribution *lengths, double centre, bool squared)
{
    double sum = 0;
    for (size_t i = 0; i < lengths->singles.count + lengths->bucket_count; i++) {
        int64_t ns = lengths->buckets ? middle_of(lengths, (uint32_t)i) : lengths->singles.items[i];
        double distance = (double)ns - centre;
        double weight = lengths->buckets ? (double)lengths->buckets[i] : 1;
        sum += weight * (squared ? distance * distance : distance);
    }
    return sum;
}

double swl_distribution_deviation(const struct swl_distribution *lengths)
{
    double count = (double)lengths->count;
    if (lengths->count < 2)
        return 0;
    return sqrt(moment(lengths, moment(lengths, 0, false) / count, true) / (count - 1));
}

void swl_distribution_free(struct swl_distribution *lengths)
{
    free(lengths->buckets);
    free(lengths->singles.items);
    *lengths = (struct swl_distribution){ 0 };
}
