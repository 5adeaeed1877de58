/* Lays a region out. The device and the runner both use this, so they agree on every offset. */
#ifndef SWL_LAYOUT_H
#define SWL_LAYOUT_H

#include "swl_region.h"

#include <stdbool.h>

SWL_C_BEGIN

/* What the owner of the memory chooses. Zero means the default. */
struct swl_layout {
    uint32_t lanes;
    uint32_t ring_bytes;  /* for each lane; a power of two */
    uint32_t block_bytes; /* a power of two, at most a quarter of the ring; default 512 */
    uint32_t line_bytes;  /* the largest cache line on either side; default 64 */
    uint32_t tables;      /* one for each separately built image; default 1 */
    uint32_t table_bytes; /* default 4096 */
};

/*
 * The size of a region, as a constant expression: with the layout's defaults, and with all of its
 * fields that count. The memory is to be aligned to a line.
 */
#define SWL_REGION_BYTES(lanes, ring_bytes) SWL_REGION_BYTES_WITH(lanes, ring_bytes, 0, 0, 0)
#define SWL_REGION_BYTES_WITH(lanes, ring_bytes, line_bytes, tables, table_bytes)                 \
    SWL_REGION_BYTES_(sizeof(char) * (lanes), ring_bytes, (line_bytes) > 64 ? (line_bytes) : 64u, \
                      (tables) > 0 ? (tables) : 1u, (table_bytes) > 0 ? (table_bytes) : 4096u)
#define SWL_REGION_BYTES_(lanes, ring_bytes, slot, tables, table_bytes) \
    ((lanes) * (ring_bytes) +                                           \
     (slot) * (3 + 3 * (lanes) + (tables) * (2 + ((table_bytes) + (slot)-1) / (slot))))

SWL_SHARED_INLINE bool swl_is_power_of_two_in(uint32_t value, uint32_t least, uint32_t most)
{
    return (value & (value - 1)) == 0 && value >= least && value <= most;
}

/* Fills `header` and says whether the layout is within the limits. */
SWL_SHARED_INLINE bool swl_layout_plan(const struct swl_layout *layout,
                                       struct swl_region_header *header)
{
    uint32_t line = layout->line_bytes ? layout->line_bytes : 64;
    uint32_t slot = line > 64 ? line : 64;
    uint32_t quarter = layout->ring_bytes >> 2;
    uint32_t block = layout->block_bytes ? layout->block_bytes : quarter < 512 ? quarter : 512;
    uint32_t table_bytes = layout->table_bytes ? layout->table_bytes : 4096;

    header->magic = SWL_REGION_MAGIC;
    header->abi_version = SWL_ABI_VERSION;
    header->required_features = 0;
    header->optional_features = 0;
    header->line_bytes = line;
    header->slot_bytes = slot;
    header->lane_count = layout->lanes;
    header->ring_bytes = layout->ring_bytes;
    header->block_bytes = block;
    header->table_count = layout->tables ? layout->tables : 1;
    header->table_bytes = (table_bytes + slot - 1) & ~(slot - 1);
    header->host_offset = slot;
    header->device_offset = header->host_offset + swl_lane_slot_at(header, layout->lanes);
    header->labels_offset = header->device_offset + swl_lane_slot_at(header, layout->lanes);
    header->tables_offset = header->labels_offset + layout->lanes * slot;
    header->rings_offset = header->tables_offset + header->table_count * header->table_bytes;

    return layout->lanes - 1 < SWL_MAX_LANES && header->table_count <= SWL_MAX_TABLES &&
           table_bytes <= SWL_MAX_TABLE_BYTES &&
           swl_is_power_of_two_in(line, SWL_MIN_LINE_BYTES, SWL_MAX_LINE_BYTES) &&
           swl_is_power_of_two_in(layout->ring_bytes, SWL_MIN_RING_BYTES, SWL_MAX_RING_BYTES) &&
           swl_is_power_of_two_in(block, SWL_MIN_BLOCK_BYTES, SWL_MAX_BLOCK_BYTES) &&
           block >= line && block <= quarter;
}

/* By doubling, because a 64-bit multiplication is a library call on the smallest cores. */
SWL_SHARED_INLINE uint64_t swl_region_bytes(const struct swl_region_header *header)
{
    uint64_t rings = header->lane_count;
    for (uint32_t ring = header->ring_bytes; ring > 1; ring >>= 1)
        rings += rings;
    return header->rings_offset + rings;
}

SWL_C_END

#endif
