/* The scripted device's port: its counter follows the script's time. */
#ifndef SWL_TESTS_SCRIPT_PORT_H
#define SWL_TESTS_SCRIPT_PORT_H

#define SWL_PORT_NAME "script"
#define SWL_PORT_COUNTER_BITS 64

struct swl_ticks swl_port_counter(void);
void swl_port_relax(void);

#define swl_port_counter_ordered swl_port_counter
#define swl_port_release() ((void)0)
#define swl_port_acquire() ((void)0)

#endif
