/* The workloads' events, for LTTng-UST, which reads this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER peer
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "bench/lttng_events.h"

#if !defined(SWL_BENCH_LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define SWL_BENCH_LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

#ifdef MIXED
LTTNG_UST_TRACEPOINT_EVENT(peer, begin_TILE, LTTNG_UST_TP_ARGS(uint64_t, task),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, task, task)))
LTTNG_UST_TRACEPOINT_EVENT(peer, begin_DMA, LTTNG_UST_TP_ARGS(uint64_t, key, uint64_t, bytes),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, key, key)
                                                   lttng_ust_field_integer(uint64_t, bytes, bytes)))
LTTNG_UST_TRACEPOINT_EVENT(peer, end_DMA, LTTNG_UST_TP_ARGS(uint64_t, key),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, key, key)))
LTTNG_UST_TRACEPOINT_EVENT(peer, begin_LOAD, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
LTTNG_UST_TRACEPOINT_EVENT(peer, begin_MMA, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
LTTNG_UST_TRACEPOINT_EVENT(peer, end_LOAD, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
LTTNG_UST_TRACEPOINT_EVENT(peer, end_MMA, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
LTTNG_UST_TRACEPOINT_EVENT(peer, end_TILE, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
#else
LTTNG_UST_TRACEPOINT_EVENT(peer, begin, LTTNG_UST_TP_ARGS(uint64_t, task),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, task, task)))
LTTNG_UST_TRACEPOINT_EVENT(peer, end, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
#endif

#endif

#include <lttng/tracepoint-event.h>
