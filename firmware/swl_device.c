/* A device's epochs: start and finish. */
#include "swl_slots.h"

SWL_PUBLIC __attribute__((noinline)) struct swl_device_slot *swl_region_visit(const void *memory)
{
    const struct swl_region_header *region = (const struct swl_region_header *)memory;
    if (!region)
        return NULL;
    swl_port_invalidate(&region->magic, 4);
    if (swl_port_load(&region->magic) != SWL_REGION_MAGIC)
        return NULL;
    /* The header is read after its magic. Pairs with the release of whoever formatted. */
    swl_port_acquire();
    swl_port_invalidate(region, sizeof *region); /* it may span two lines */
    if (region->abi_version != SWL_ABI_VERSION || region->required_features & ~SWL_FEATURES)
        return NULL;
    struct swl_device_slot *device = swl_device_slot_of(region);
    swl_port_invalidate(device, sizeof *device);
    return device;
}

/* `words` are the slot's, from counter_bits on. */
SWL_PRIVATE void describe(struct swl_device_slot *device, const uint32_t words[5])
{
    for (uint32_t i = 0; i < 5; i++) {
        uint32_t *field =
            (uint32_t *)device + offsetof(struct swl_device_slot, counter_bits) / 4 + i;
        if (swl_port_load(field) == words[i])
            continue;
        /* Undrained markers of earlier epochs must not be read with this counter's rate. */
        swl_port_store(&device->counter_epoch, device->epoch + 1);
        swl_port_write_back(&device->counter_epoch, 4);
        swl_port_release();
        swl_port_store(field, words[i]);
    }
}

SWL_PUBLIC int swl_device_start(void *region, const struct swl_counter *counter)
{
    struct swl_device_slot *device = swl_region_visit(region);
    uint32_t bits = counter->bits ? counter->bits : SWL_PORT_COUNTER_BITS;
    if (!device)
        return SWL_NO_REGION;
    if (bits < 16 || bits > 64)
        return SWL_OUT_OF_RANGE;
#ifdef SWL_PORT_STARTS
    swl_port_start();
#endif
    if (swl_is_frozen(device))
        return SWL_FROZEN;
    const uint32_t words[] = { bits, counter->step_ticks ? counter->step_ticks : 1, counter->flags,
                               (uint32_t)counter->hz, (uint32_t)(counter->hz >> 32) };
    describe(device, words);
    swl_port_store(&device->untraced, 0);
    swl_port_write_back(device, sizeof *device);
    /* The description lands before its epoch. Pairs with read_slots() in the runner. */
    swl_port_release();
    swl_port_store(&device->epoch, device->epoch + 1);
    swl_port_write_back(&device->epoch, 4);
    /* And the epoch before any lane, on any core, that belongs to it. */
    swl_port_release();
    return SWL_OK;
}

SWL_PUBLIC void swl_device_finish(void *region)
{
    struct swl_device_slot *device = swl_region_visit(region);
    if (!device || swl_is_frozen(device))
        return;
    /* Each lane's close ended in a release. Pairs with the runner's drain after it sees this word.
     */
    swl_port_store(&device->finished_epoch, device->epoch);
    swl_port_write_back(&device->finished_epoch, 4);
    swl_port_release();
}

SWL_PUBLIC bool swl_runner_ready(void *region, uint32_t table)
{
    const struct swl_region_header *header = (const struct swl_region_header *)region;
    const struct swl_device_slot *device = swl_region_visit(region);
    if (!device || !device->epoch || table >= header->table_count)
        return false;
    bool ready = swl_port_load(&swl_filter_of(header, table)->epoch) == device->epoch;
    /* The categories are read after this word. Pairs with the order of the runner's writes. */
    swl_port_acquire();
    return ready;
}
