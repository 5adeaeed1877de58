/* What the Cortex-M board has beyond board.h. */
#ifndef CORTEX_M_H
#define CORTEX_M_H

#include "board.h"

/* Calls `handler` from an interrupt every so often. NULL stops it. */
void board_interrupt_every_us(uint32_t us, void (*handler)(void));

/* Calls `handler` at a hard fault. If it returns, the emulator exits with status 1. */
void board_on_fault(void (*handler)(void));

#endif
