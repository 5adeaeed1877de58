/*
 * The lengths of many spans, in bounded memory. They are kept one by one, and so exactly, until
 * buckets would be smaller; a bucket's middle is within SWL_QUANTILE_ERROR of all that it holds.
 */
#ifndef SWL_REPORT_SUMMARY_DISTRIBUTION_H
#define SWL_REPORT_SUMMARY_DISTRIBUTION_H

#include "base/array.h"

#include <stdint.h>

#define SWL_BUCKET_BITS 7 /* a doubling spans 2^7 buckets */
#define SWL_QUANTILE_ERROR (1.0 / (2 << SWL_BUCKET_BITS))

/* Zeroed, it is empty. */
struct swl_distribution {
    uint64_t count;
    int64_t least_ns, most_ns;
    uint32_t first_bucket, bucket_count;
    uint64_t *buckets;
    SWL_ARRAY(int64_t) singles; /* while there are no buckets */
    bool sorted;
};

static inline uint32_t swl_bucket_of(int64_t ns)
{
    int shift = (63 ^ __builtin_clzll((uint64_t)ns | 1u << SWL_BUCKET_BITS)) - SWL_BUCKET_BITS;
    return (uint32_t)((ns >> shift) + (shift << SWL_BUCKET_BITS));
}

/* `ns` is not negative. This and swl_distribution_merge() return false when memory is out. */
bool swl_distribution_add(struct swl_distribution *lengths, int64_t ns);

/* A quicker way into the buckets, until the distribution is next changed in any other. */
struct swl_buckets {
    int64_t least_ns;
    uint64_t reach_ns; /* so many lengths from the least on have buckets */
    uintptr_t zeroth;  /* where bucket 0 would lie */
};

struct swl_buckets swl_distribution_buckets(const struct swl_distribution *lengths);

/* False if it has no bucket yet. What this adds is counted only by swl_distribution_recount(). */
static inline bool swl_buckets_add(const struct swl_buckets *buckets, int64_t ns)
{
    if (__builtin_expect((uint64_t)(ns - buckets->least_ns) >= buckets->reach_ns, 0))
        return false;
    ++*(uint64_t *)(buckets->zeroth +
                    swl_bucket_of(ns) * sizeof(uint64_t)); // NOLINT(performance-no-int-to-ptr)
    return true;
}

void swl_distribution_recount(struct swl_distribution *lengths);

bool swl_distribution_merge(struct swl_distribution *into, const struct swl_distribution *from);

/* The length at that place from the shortest, which is 1. A place beyond an end gives that end. */
int64_t swl_distribution_at(struct swl_distribution *lengths, int64_t place);

/* The least length that so many percent do not exceed; 0 if there is none. */
int64_t swl_distribution_percentile(struct swl_distribution *lengths, unsigned percent);

/* The sample standard deviation. */
double swl_distribution_deviation(const struct swl_distribution *lengths);

/* Leaves it empty. */
void swl_distribution_free(struct swl_distribution *lengths);

#endif
