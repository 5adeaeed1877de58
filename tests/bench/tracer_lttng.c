/* LTTng-UST for marker.c. Its daemons drain it, and peers.py runs those. */
#include "tracer.h"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "bench/lttng_events.h"

void tracer_start(const char *mode, const char *path)
{
    (void)mode, (void)path;
}

void tracer_round(uint64_t first, uint64_t tasks)
{
#ifdef MIXED
/* Its buffers are the processor's, so an event does not say which lane it is of. */
#define BEGIN(lane, name, ...) \
    (void)(lane);              \
    lttng_ust_tracepoint(peer, begin_##name, ##__VA_ARGS__)
#define END(lane, name, ...) lttng_ust_tracepoint(peer, end_##name, ##__VA_ARGS__)
    static const char lanes[LANES];
    MIXED_WORKLOAD(first, tasks, lanes, BEGIN, BEGIN, END, BEGIN, END)
#else
    WORKLOAD(first, tasks, lttng_ust_tracepoint(peer, begin, task), lttng_ust_tracepoint(peer, end))
#endif
}

void tracer_consume(void)
{
}

uint64_t tracer_stop(void)
{
    return 0;
}
