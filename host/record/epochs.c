#include "record/epochs.h"

#include "base/host_clock.h"
#include "swl_record.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int swl_random_id(char *text, size_t size, const char *prefix, struct swl_error *error)
{
    uint64_t random[2];
    if (getentropy(random, sizeof random) < 0)
        return swl_fail(error, SWL_ERROR_SYSTEM, "cannot draw a random id: %s; allow getrandom(2)",
                        strerror(errno));
    snprintf(text, size, "%s%016" PRIx64 "%016" PRIx64, prefix, random[0], random[1]);
    return 0;
}

static struct swl_counter_info counter_of(const struct swl_device_slot *slot, uint32_t epoch)
{
    if (epoch < slot->counter_epoch || slot->counter_bits < 16 || slot->counter_bits > 64)
        return (struct swl_counter_info){ .step_ticks = 1 };
    uint64_t hz = slot->counter_hz[0] | (uint64_t)slot->counter_hz[1] << 32;
    return (struct swl_counter_info){ .declared_hz = hz >> 48 ? 0 : hz,
                                      .bits = slot->counter_bits,
                                      .step_ticks = SWL_MAX(slot->counter_step_ticks, 1),
                                      .per_lane = slot->counter_flags & SWL_COUNTER_PER_LANE };
}

int swl_epochs_add(struct swl_epochs *epochs, uint32_t device, const struct swl_device_slot *slot,
                   uint32_t count, struct swl_error *error)
{
    if (epochs->all.count + count > SWL_MAX_EPOCHS)
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "the device has restarted more than %u times; start a new recording",
                        SWL_MAX_EPOCHS);
    while (count--) {
        size_t number = epochs->all.count;
        struct swl_epoch *epoch = swl_array_push(&epochs->all);
        if (!epoch)
            return swl_fail_memory(error);
        epoch->on_device = slot->epoch - count;
        epoch->meta = (struct swl_epoch_meta){
            .device = device,
            .epoch = (uint32_t)number,
            .counter = counter_of(slot, epoch->on_device),
            .cause = !number                        ? SWL_EPOCH_FIRST
                     : number == epochs->since_wipe ? SWL_EPOCH_WIPE
                                                    : SWL_EPOCH_RESET,
            .seen = swl_host_now(),
        };
        int rc = swl_random_id(epoch->instance, sizeof epoch->instance, "counter:", error);
        if (rc < 0)
            return rc;
    }
    return 0;
}

uint32_t swl_epochs_find(const struct swl_epochs *epochs, uint32_t context)
{
    for (size_t i = epochs->all.count; i-- > epochs->since_wipe;)
        if (epochs->all.items[i].on_device % SWL_CONTEXT_EPOCHS == SWL_CONTEXT_EPOCH(context))
            return (uint32_t)i;
    return SWL_NO_EPOCH;
}

bool swl_epochs_range(const struct swl_epochs *epochs, uint32_t first, uint32_t last,
                      uint32_t range[2])
{
    range[0] = SWL_NO_EPOCH;
    for (size_t i = epochs->since_wipe; i < epochs->all.count; i++) {
        uint32_t number = epochs->all.items[i].on_device;
        if (number >= first && number <= last) {
            range[0] = SWL_MIN(range[0], (uint32_t)i);
            range[1] = (uint32_t)i;
        }
    }
    return range[0] != SWL_NO_EPOCH;
}

int swl_epochs_write(const struct swl_epochs *epochs, size_t from, struct swl_writer *writer,
                     struct swl_error *error)
{
    int rc = 0;
    for (size_t i = from; i < epochs->all.count && rc == 0; i++) {
        struct swl_epoch_meta meta = epochs->all.items[i].meta;
        meta.instance = epochs->all.items[i].instance;
        rc = swl_writer_meta(writer, swl_epoch_meta_json(&meta), error);
    }
    return rc;
}
