/* Opens a lane by its list of names. An image that does not call it can leave this file out. */
#include "swl_slots.h"

SWL_PUBLIC int swl_lane_open_list(struct swl_lane *lane, void *region, uint32_t index,
                                  const struct swl_name_entry *list, uint32_t mode,
                                  const char *name)
{
    const struct swl_region_header *header = (const struct swl_region_header *)region;
    const struct swl_device_slot *device = swl_region_visit(region);
    uint32_t entries, hash = swl_list_hash(list, &entries);
    swl_lane_shut(lane);
    if (!device || !device->epoch)
        return SWL_NO_REGION;
    for (uint32_t table = 0; table < header->table_count; table++) {
        const struct swl_table_slot *slot = (const struct swl_table_slot *)swl_region_at(
            header, header->device_offset + swl_table_slot_at(header, table));
        swl_port_invalidate(slot, sizeof *slot);
        if (swl_port_load(&slot->last_epoch) == device->epoch &&
            swl_port_load(&slot->list_hash) == hash)
            return swl_lane_open(lane, region, index, table, mode, name);
    }
    return SWL_UNPUBLISHED;
}
