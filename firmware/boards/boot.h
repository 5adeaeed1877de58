/* What the boards' start-up code shares. */
#ifndef BOOT_H
#define BOOT_H

#include "board.h"

#include <stddef.h>

#define REGISTER(address) (*(volatile uint32_t *)(uintptr_t)(address))

/* From image.ld. Core N's stack ends N times 64 KiB below image_stacks_end. */
extern char image_zeroed[], image_zeroed_end[], image_stacks_end[];

__attribute__((no_instrument_function)) static inline void boot_zero_memory(void)
{
    for (volatile char *at = image_zeroed; at != image_zeroed_end; at++)
        *at = 0;
}

/* Finds QEMU's shared-memory card on the PCI bus and puts its memory at `address`. */
static inline void *boot_map_ivshmem(uintptr_t ecam, uint32_t address)
{
    for (uintptr_t config = ecam; config < ecam + (32 << 15); config += 1 << 15) {
        if (REGISTER(config) != 0x11101af4)
            continue;
        REGISTER(config + 0x18) = address; /* BAR 2, of 64 bits */
        REGISTER(config + 0x1c) = 0;
        REGISTER(config + 0x04) = 2; /* decode memory */
        return (void *)(uintptr_t)address;
    }
    return NULL;
}

#endif
