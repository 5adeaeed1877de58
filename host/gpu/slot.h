/* Reads one slot of a kernel's buffer. Any kernel can scribble there, so nothing is trusted. */
#ifndef SWL_GPU_SLOT_H
#define SWL_GPU_SLOT_H

#include "gpu/names.h"
#include "spans/stream.h"
#include "swl_gpu.h"

enum swl_gpu_slot_state {
    SWL_GPU_SLOT_UNUSED,
    SWL_GPU_SLOT_CORRUPT, /* its header is, and so nothing of it can be read */
    SWL_GPU_SLOT_USED,
};

struct swl_gpu_slot {
    const char *records;
    uint32_t capacity, first, count; /* of the sound records, which may wrap round */
    uint32_t sm, block, group, blocks, groups;
    uint64_t begin_ticks, end_ticks; /* if it never closed, the end is its last marker's */
    uint64_t lost_before, lost_after;
    bool closed, uncounted, damaged;
};

struct swl_gpu_record {
    enum swl_gpu_kind kind;
    uint16_t name;
    uint64_t age_ticks; /* since the slot was opened */
    uint64_t value;
};

/* What a launch's slots have in common. */
struct swl_gpu_outer {
    uint64_t launch_id;
    uint16_t kernel_name, block_name;
    struct swl_gpu_list list;
};

static inline size_t swl_gpu_slot_bytes(const struct swl_gpu_shape *shape)
{
    return (size_t)shape->records * SWL_GPU_RECORD_BYTES + SWL_GPU_HEADER_BYTES;
}

static inline size_t swl_gpu_slot_count(const struct swl_gpu_shape *shape)
{
    return (size_t)shape->runs * shape->groups;
}

/* False if those 16 bytes are no record of a slot that opened then. */
bool swl_gpu_record_read(const void *bytes, uint64_t opened_ticks, struct swl_gpu_record *record);

/* `buffer` holds the whole shape. Finds which of the slot's records can be believed. */
enum swl_gpu_slot_state swl_gpu_slot_inspect(const char *buffer, const struct swl_gpu_shape *shape,
                                             size_t index, struct swl_gpu_slot *slot);

/* Adds the block's span, with the markers inside it. False when memory is out. */
bool swl_gpu_slot_play(const struct swl_gpu_slot *slot, const struct swl_gpu_outer *outer,
                       struct swl_stream *stream);

#endif
