/* QEMU's `mps2-an385` machine: one Cortex-M3. */
#include "cortex_m.h"

#include "boot.h"

#define SHARED_MEMORY 0x21000000
#define TICKS_PER_US 25

#define SYST_CSR 0xe000e010
#define SYST_RVR 0xe000e014
#define SYST_CVR 0xe000e018
#define NVIC_ISER 0xe000e100

#define UART_DATA 0x40004000
#define UART_CTRL 0x40004008
#define UART_BAUDDIV 0x40004010

enum timer {
    SLEEP_TIMER,
    PERIODIC_TIMER
};
#define TIMER_CTRL(timer) (0x40000000 + 0x1000 * (timer))
#define TIMER_RELOAD(timer) (TIMER_CTRL(timer) + 8)
#define TIMER_INTCLEAR(timer) (TIMER_CTRL(timer) + 12)
#define TIMER_INTERRUPT(timer) (8 + (timer))
#define TIMER_RUN_AND_INTERRUPT 9

#define SEMIHOSTING_EXIT_EXTENDED 0x20
#define APPLICATION_EXIT 0x20026

static void (*volatile periodic_handler)(void);
static void (*volatile fault_handler)(void);

/* The hooks of function tracing have variables, which are yet to be zeroed. */
__attribute__((no_instrument_function)) void board_entry(void)
{
    boot_zero_memory();
    /* The port's counter: all 24 bits, at the core's clock, with no interrupt. */
    REGISTER(SYST_RVR) = 0xffffff;
    REGISTER(SYST_CVR) = 0;
    REGISTER(SYST_CSR) = 5;
    while (REGISTER(SYST_CVR) == 0) /* it has yet to load */
        ;
    REGISTER(UART_BAUDDIV) = 16;
    REGISTER(UART_CTRL) = 1;
    REGISTER(NVIC_ISER) = 1 << TIMER_INTERRUPT(SLEEP_TIMER) | 1 << TIMER_INTERRUPT(PERIODIC_TIMER);
    board_exit(main());
}

static void start_timer(enum timer timer, uint32_t us)
{
    REGISTER(TIMER_RELOAD(timer)) = us * TICKS_PER_US;
    REGISTER(TIMER_CTRL(timer)) = TIMER_RUN_AND_INTERRUPT;
}

static void on_sleep_timer(void)
{
    REGISTER(TIMER_CTRL(SLEEP_TIMER)) = 0;
    REGISTER(TIMER_INTCLEAR(SLEEP_TIMER)) = 1;
}

static void on_periodic_timer(void)
{
    REGISTER(TIMER_INTCLEAR(PERIODIC_TIMER)) = 1;
    if (periodic_handler)
        periodic_handler();
}

static void on_fault(void)
{
    if (fault_handler)
        fault_handler();
    board_print("hard fault\n");
    board_exit(1);
}

__attribute__((section(".entry"), used)) static const struct {
    void *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void), (*exceptions[12])(void);
    void (*interrupts[16])(void);
} vectors = {
    .stack = image_stacks_end,
    .reset = board_entry,
    .hard_fault = on_fault,
    .interrupts[TIMER_INTERRUPT(SLEEP_TIMER)] = on_sleep_timer,
    .interrupts[TIMER_INTERRUPT(PERIODIC_TIMER)] = on_periodic_timer,
};

unsigned board_cores(void)
{
    return 1;
}

uint32_t board_counter_hz(void)
{
    return TICKS_PER_US * 1000000;
}

void *board_shared_memory(void)
{
    return (void *)SHARED_MEMORY;
}

void board_start_core(unsigned core, void (*run)(unsigned core))
{
    (void)core, (void)run;
}

/* Masked meanwhile, or the timer could fire before the wfi and leave nothing to end it. */
void board_sleep_us(uint32_t us)
{
    __asm__ volatile("cpsid i" ::: "memory");
    start_timer(SLEEP_TIMER, us);
    __asm__ volatile("wfi; cpsie i; isb" ::: "memory");
}

void board_wake(unsigned core)
{
    (void)core;
}

void board_interrupt_every_us(uint32_t us, void (*handler)(void))
{
    REGISTER(TIMER_CTRL(PERIODIC_TIMER)) = 0;
    periodic_handler = handler;
    if (handler)
        start_timer(PERIODIC_TIMER, us);
}

void board_on_fault(void (*handler)(void))
{
    fault_handler = handler;
}

void board_print(const char *text)
{
    while (*text)
        REGISTER(UART_DATA) = (uint8_t)*text++;
}

void board_exit(int status)
{
    uint32_t reason[2] = { APPLICATION_EXIT, (uint32_t)status };
    register uint32_t call __asm__("r0") = SEMIHOSTING_EXIT_EXTENDED;
    register uint32_t *argument __asm__("r1") = reason;
    for (;;)
        __asm__ volatile("bkpt 0xab" ::"r"(call), "r"(argument) : "memory");
}
