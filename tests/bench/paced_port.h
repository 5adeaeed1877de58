/* A counter that moves a little at every reading, so that markers are as far apart as is asked. */
#ifndef SWL_BENCH_PACED_PORT_H
#define SWL_BENCH_PACED_PORT_H

#define SWL_PORT_NAME "paced"
#define SWL_PORT_COUNTER_BITS 64

extern uint64_t paced_ticks, paced_step, paced_noise;

/* Half a step to one and a half. */
static inline struct swl_ticks swl_port_counter(void)
{
    paced_noise = paced_noise * 6364136223846793005u + 1442695040888963407u;
    paced_ticks += paced_step / 2 + ((paced_noise >> 32) * paced_step >> 32);
    return (struct swl_ticks){ (uint32_t)paced_ticks, (uint32_t)(paced_ticks >> 32) };
}

#define swl_port_counter_ordered swl_port_counter
#define swl_port_relax() ((void)0)
#define swl_port_release() __asm__ volatile("" ::: "memory")
#define swl_port_acquire swl_port_release

#endif
