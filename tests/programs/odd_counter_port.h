/* A port whose counter odd_counter.c supplies. */
#ifndef ODD_COUNTER_PORT_H
#define ODD_COUNTER_PORT_H

#include "swl_port_threads.h"

#define SWL_PORT_NAME "odd_counter"
#define SWL_PORT_COUNTER_BITS 64

struct swl_ticks swl_port_counter(void);
#define swl_port_counter_ordered swl_port_counter

#endif
