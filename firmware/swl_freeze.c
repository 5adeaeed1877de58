/* Keeps what led to a fault: from the lane itself, and from the firmware's next start. */
#include "swl_slots.h"

SWL_PRIVATE void set_finished(struct swl_device_slot *device, uint32_t word)
{
    swl_port_store(&device->finished_epoch, word);
    swl_port_write_back(&device->finished_epoch, 4);
    swl_port_release();
}

SWL_PUBLIC void swl_lane_freeze(struct swl_lane *lane)
{
    struct swl_status_slot *status = lane->status;
    if (!status)
        return;
    /* The fault may have come while the lane turned a block, and its cursor be astray. */
    uint32_t head = status->head & ~SWL_HEAD_FLAGS;
    if (swl_lane_position(lane, lane->cursor) - head <= lane->region->block_bytes)
        swl_lane_flush(lane);
    swl_lane_shut(lane);
    swl_status_change(status, 0, SWL_STATE_FROZEN);
    struct swl_device_slot *device = swl_region_visit(lane->region);
    if (device)
        set_finished(device, ~device->epoch);
}

SWL_PUBLIC void swl_device_thaw(void *region)
{
    struct swl_device_slot *device = swl_region_visit(region);
    if (device && swl_is_frozen(device))
        set_finished(device, 0);
}
