/* What the self-test tells `swimlane probe`. It all travels as ordinary markers with these names.
 */
#ifndef SWL_SELFTEST_REPORT_H
#define SWL_SELFTEST_REPORT_H

#include "swl_region.h"

#define SWL_SELFTEST_CATEGORY "self-test"

/* clang-format off */
#define SWL_SELFTEST_NAMES(CATEGORY, NAME)                                                         \
    CATEGORY(SWL_SELFTEST, SWL_SELFTEST_CATEGORY)                                                  \
    /* Spans whose task ids are swl_selftest_pattern() of 0, 1, 2, ... */                          \
    NAME(SWL_SELFTEST_PATTERN, SWL_SELFTEST, "pattern")                                            \
    /* A span whose task id is a ping. Its arguments are readings before and after that came. */   \
    NAME(SWL_SELFTEST_PING, SWL_SELFTEST, "ping")                                                  \
    NAME(SWL_SELFTEST_UNHEARD, SWL_SELFTEST, "unheard_ticks")                                      \
    NAME(SWL_SELFTEST_HEARD, SWL_SELFTEST, "heard_ticks")                                          \
    /* Counters: what SWL_SELFTEST_BURST_MARKERS markers took, in each mode. */                    \
    NAME(SWL_SELFTEST_BATCHED_COST, SWL_SELFTEST, "batched_ticks")                                 \
    NAME(SWL_SELFTEST_EAGER_COST, SWL_SELFTEST, "eager_ticks")                                     \
    /* Counters: the members of struct swl_selftest_tally. */                                      \
    NAME(SWL_SELFTEST_BITS_SEEN, SWL_SELFTEST, "bits_seen")                                        \
    NAME(SWL_SELFTEST_READS, SWL_SELFTEST, "reads")                                                \
    NAME(SWL_SELFTEST_REPEATS, SWL_SELFTEST, "repeats")                                            \
    NAME(SWL_SELFTEST_STEPS_BACK, SWL_SELFTEST, "steps_back")                                      \
    NAME(SWL_SELFTEST_LEAST_STEP, SWL_SELFTEST, "least_step_ticks")                                \
    NAME(SWL_SELFTEST_FARTHEST_BACK, SWL_SELFTEST, "farthest_back_ticks")
/* clang-format on */

#define SWL_SELFTEST_BURST_MARKERS 32u

/* Of all the readings that a lane has made of its counter, each compared with the one before. */
struct swl_selftest_tally {
    uint64_t bits_seen; /* the readings, joined by OR */
    uint64_t reads;
    uint64_t repeats;
    uint64_t steps_back;
    uint64_t least_step_ticks; /* 0 until the counter has advanced */
    uint64_t farthest_back_ticks;
};

/* Both halves change every time, so that halves of two different values never pass for one. */
SWL_C_BEGIN
SWL_SHARED_INLINE uint64_t swl_selftest_pattern(uint32_t number)
{
    return number | (uint64_t)~number << 32;
}
SWL_C_END

#endif
