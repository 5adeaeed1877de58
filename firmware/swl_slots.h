/* How the collector finds things in a region. */
#ifndef SWL_SLOTS_H
#define SWL_SLOTS_H

#include "swl_collector.h"

/* For the rest of each of the collector's sources, which may be compiled as C++. */
SWL_C_BEGIN

SWL_INLINE void *swl_region_at(const struct swl_region_header *region, uint32_t offset)
{
    return (char *)(uintptr_t)region + offset;
}

SWL_INLINE struct swl_device_slot *swl_device_slot_of(const struct swl_region_header *region)
{
    return (struct swl_device_slot *)swl_region_at(region, region->device_offset);
}

SWL_INLINE const struct swl_filter_slot *swl_filter_of(const struct swl_region_header *region,
                                                       uint32_t table)
{
    const void *filter =
        swl_region_at(region, region->host_offset + swl_table_slot_at(region, table));
    swl_port_invalidate(filter, sizeof(struct swl_filter_slot));
    return (const struct swl_filter_slot *)filter;
}

SWL_INLINE void swl_store_halves(uint32_t *words, uint32_t low, uint32_t high)
{
    swl_port_store(&words[0], low);
    swl_port_store(&words[1], high);
}

/* FNV-1a, by which a table's slot knows its list. */
SWL_INLINE uint32_t swl_list_hash(const struct swl_name_entry *list, uint32_t *entries)
{
    uint32_t hash = 2166136261u, count = 0;
    for (; list[count].text; count++) {
        const uint8_t *text = (const uint8_t *)list[count].text;
        for (uint32_t next = 0x100 | list[count].category; next; next = *text++)
            hash = (hash ^ next) * 16777619u;
    }
    *entries = count;
    return hash;
}

/* From here on its markers do nothing, nor does the end of a leaf that has begun. */
SWL_INLINE void swl_lane_shut(struct swl_lane *lane)
{
    lane->categories = 0;
    lane->status = NULL;
    lane->cursor = lane->limit = NULL;
}

SWL_INLINE bool swl_is_frozen(const struct swl_device_slot *device)
{
    return device->finished_epoch == ~device->epoch;
}

#ifdef __cplusplus
extern "C" {
#endif

/* The device's slot as memory has it now, or NULL if this is no region of ours. */
SWL_PUBLIC struct swl_device_slot *swl_region_visit(const void *memory)
    SWL_SYMBOL(swl_region_visit);

/* Clears and then sets bits of a lane's state. */
SWL_PUBLIC void swl_status_change(struct swl_status_slot *status, uint32_t clear, uint32_t set)
    SWL_SYMBOL(swl_status_change);

#ifdef __cplusplus
}
#endif

#endif
