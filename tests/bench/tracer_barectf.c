/* barectf for marker.c, in one unit with its generated code so that all of it can be inlined. */
#include "tracer.h"

#include "barectf.c" /* NOLINT(bugprone-suspicious-include) */

#include <stdio.h>
#include <stdlib.h>

#define PACKET_BYTES 16384

/* A lane is a stream, with a file of its own. */
static struct barectf_lane_ctx contexts[LANES];
static struct stream {
    uint8_t ring[1 << 20];
    size_t filled_bytes;
    FILE *file;
    struct barectf_lane_ctx *context;
} streams[LANES];
static uint64_t total_bytes;

static uint64_t read_clock(void *unused)
{
    (void)unused;
    return __rdtsc();
}

static int is_full(void *data)
{
    const struct stream *stream = data;
    return stream->filled_bytes == sizeof stream->ring;
}

static void open_packet(void *data)
{
    struct stream *stream = data;
    barectf_packet_set_buf(stream->context, stream->ring + stream->filled_bytes, PACKET_BYTES);
    barectf_lane_open_packet(stream->context);
}

static void close_packet(void *data)
{
    struct stream *stream = data;
    barectf_lane_close_packet(stream->context);
    stream->filled_bytes += PACKET_BYTES;
}

void tracer_start(const char *mode, const char *path)
{
    struct barectf_platform_callbacks callbacks = { read_clock, is_full, open_packet,
                                                    close_packet };
    (void)mode;
    for (int i = 0; i < LANES; i++) {
        char name[4096] = "/dev/null";
        if (path)
            snprintf(name, sizeof name, "%s%d", path, i);
        if (!(streams[i].file = fopen(name, "wb")))
            abort();
        streams[i].context = &contexts[i];
        barectf_init(&contexts[i], streams[i].ring, PACKET_BYTES, callbacks, &streams[i]);
        open_packet(&streams[i]);
    }
}

void tracer_round(uint64_t first, uint64_t tasks)
{
    struct barectf_lane_ctx *lanes = contexts;
    __asm__("" : "+r"(lanes));
#ifdef MIXED
#define BEGIN(lane, name, ...) barectf_lane_trace_begin_##name(lane, ##__VA_ARGS__)
#define END(lane, name, ...) barectf_lane_trace_end_##name(lane, ##__VA_ARGS__)
    MIXED_WORKLOAD(first, tasks, lanes, BEGIN, BEGIN, END, BEGIN, END)
#else
    WORKLOAD(first, tasks, barectf_lane_trace_begin(lanes, task), barectf_lane_trace_end(lanes))
#endif
}

void tracer_consume(void)
{
    for (struct stream *stream = streams; stream < streams + LANES; stream++) {
        close_packet(stream);
        if (fwrite(stream->ring, stream->filled_bytes, 1, stream->file) != 1)
            abort();
        total_bytes += stream->filled_bytes;
        stream->filled_bytes = 0;
        open_packet(stream);
    }
}

uint64_t tracer_stop(void)
{
    for (int i = 0; i < LANES; i++)
        if (barectf_discarded_event_records_count(&contexts[i]) || fclose(streams[i].file))
            abort();
    return total_bytes;
}
