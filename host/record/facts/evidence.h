/* What a source remembers while it gathers facts about its device's counter. */
#ifndef SWL_RECORD_FACTS_EVIDENCE_H
#define SWL_RECORD_FACTS_EVIDENCE_H

#include "base/array.h"
#include "clock/time.h"

#define SWL_PING_RUNS_REMEMBERED 64
#define SWL_MOST_EXCHANGES 4
#define SWL_NO_WATCHED_LANE UINT32_MAX

/* Pings that were sent in one go, none of them before `at`. */
struct swl_ping_run {
    uint32_t first, count;
    struct swl_host_time at;
};

/* Answers that were seen coming. They are facts once a drain has confirmed the lane's epoch. */
struct swl_watched_answers {
    uint32_t lane, launch;
    size_t count;
    struct swl_fact facts[SWL_MOST_EXCHANGES];
};

/* When a lane that does not poll is likely to answer next, and what watching for that may cost. */
struct swl_answer_forecast {
    uint32_t lane;
    struct swl_host_time due; /* 0 = no lane is expected */
    struct swl_host_time not_before;
    unsigned misses;
};

/* Of one lane. */
struct swl_lane_evidence {
    uint32_t used_ping;             /* these have been made facts already */
    uint64_t used_ticks, used_kept; /* a counter that stands gives new markers old ticks */
    uint32_t position;              /* in its ring, at the last drain that brought markers */
    struct swl_host_time drained;
};

struct swl_evidence {
    uint32_t ping;
    struct swl_ping_run runs[SWL_PING_RUNS_REMEMBERED];
    size_t run_count;
    uint32_t answering_lane;   /* one that has just answered, or SWL_NO_WATCHED_LANE */
    unsigned misses;           /* polls since a lane last answered while it was watched */
    unsigned fullest_permille; /* as the last poll found the rings */
    struct swl_watched_answers watched;
    struct swl_answer_forecast lookout;
    struct swl_sampler
        *readings; /* of the register: they come late, and may be of another counter */
    SWL_ARRAY(struct swl_fact) held; /* direct readings that a reset may yet disown */
    uint64_t highest_ticks;
};

#endif
