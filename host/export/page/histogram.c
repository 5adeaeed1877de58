#include "export/page/histogram.h"

#define BINS 32

static int64_t bucket_start_ns(uint32_t bucket)
{
    uint32_t shift = SWL_MAX(bucket >> SWL_BUCKET_BITS, 1u) - 1;
    uint64_t ns = (uint64_t)(bucket - (shift << SWL_BUCKET_BITS)) << shift;
    return (int64_t)SWL_MIN(ns, (uint64_t)INT64_MAX);
}

/* A bin is a whole number of the distribution's buckets, so that its count is exact. The outer ones
 * end at the extremes. */
json_t *swl_histogram_json(const struct swl_distribution *lengths, int64_t least_ns,
                           int64_t most_ns)
{
    uint32_t first = swl_bucket_of(least_ns), needed = swl_bucket_of(most_ns) - first + 1;
    uint32_t width = (needed + BINS - 1) / BINS, bins = (needed + width - 1) / width;
    uint64_t counts[BINS] = { 0 };
    for (size_t i = 0; i < lengths->singles.count; i++)
        counts[(swl_bucket_of(lengths->singles.items[i]) - first) / width]++;
    for (uint32_t i = 0; i < lengths->bucket_count; i++)
        counts[(lengths->first_bucket + i - first) / width] += lengths->buckets[i];

    json_t *edges = json_array(), *list = json_array();
    for (uint32_t bin = 0; bin < bins; bin++) {
        int64_t edge_ns = bin ? bucket_start_ns(first + bin * width) : least_ns;
        edges = swl_json_append(edges, json_integer(edge_ns));
        list = swl_json_append(list, json_integer((json_int_t)counts[bin]));
    }
    edges = swl_json_append(edges, json_integer(most_ns));
    return json_pack("{so so}", "edges_ns", edges, "counts", list);
}
