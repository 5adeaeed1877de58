/* Gathers what a device's self-test reported, from the markers that it wrote. */
#ifndef SWL_REPORT_PROBE_SELF_TEST_H
#define SWL_REPORT_PROBE_SELF_TEST_H

#include "swl_selftest_report.h"
#include "timeline/timeline.h"

struct swl_self_test {
    const struct swl_timeline_epoch *epoch; /* the device's latest; NULL if it never started */
    bool ran;
    struct swl_selftest_tally tally; /* of all lanes together */
    uint64_t patterns, wrong_patterns, corrupt_stretches, pings;
    int64_t batched_ticks, eager_ticks; /* the least that a burst took; -1 = unknown */
    /* Of the lane whose counter is provably farthest from the first lane's: limits of its lead. */
    bool has_offset;
    uint32_t offset_lane;
    int64_t least_offset_ticks, most_offset_ticks;
};

/* The timeline is of one device. */
int swl_self_test_read(struct swl_timeline *timeline, struct swl_self_test *test,
                       struct swl_error *error);

#endif
