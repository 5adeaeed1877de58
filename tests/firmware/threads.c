/*
 * A small preemptive scheduler, which keeps counts of its own. Two workers share the core by turns,
 * `control` takes it from them every few ticks, and an urgent interrupt may break into the tick's.
 */
#include "boot.h"
#include "cortex_m.h"
#include "swl_scheduler.h"

#define ICSR 0xe000ed04
#define VTOR 0xe000ed08
#define SHPR3 0xe000ed20
#define NVIC_IPR2 0xe000e408
#define PEND_SWITCH (1u << 28)
#define SWITCH_VECTOR 14
#define URGENT_VECTOR 24
#define VECTORS 32
#define URGENT_TIMER 0x40000000

#define TICK_US 500
#define URGENT_TICKS 17777
#define JOBS 40
#define STACK_WORDS 256

#define NAMES(CATEGORY, NAME)            \
    CATEGORY(THREAD, "thread")           \
    CATEGORY(WORK, "work")               \
    NAME(RUN_CONTROL, THREAD, "control") \
    NAME(RUN_FILTER, THREAD, "filter")   \
    NAME(RUN_LOGGER, THREAD, "logger")   \
    NAME(RUN_IDLE, THREAD, "idle")       \
    NAME(ON_TICK, WORK, "tick")          \
    NAME(ON_URGENT, WORK, "urgent")      \
    NAME(STEER, WORK, "steer")           \
    NAME(FIR, WORK, "fir")               \
    NAME(FLUSH, WORK, "flush")
SWL_NAMES(names, NAMES);

/* Also the numbers of their lanes. The idle thread has none, and the core's takes its place. */
enum context {
    CONTROL,
    FILTER,
    LOGGER,
    IDLE,
    TICK,
    URGENT,
    CONTEXTS,
    CORE = IDLE
};

/* In the middle of the shared memory. The test sets the first two, and reads the rest. */
struct counts {
    uint32_t ring_bytes, full;
    uint32_t switches;
    uint32_t ticks[CONTEXTS];
    uint32_t taken[CONTEXTS][CONTEXTS]; /* from the first, inside a span, by the second */
    uint32_t job_ticks[IDLE][JOBS];
};

static const swl_name run_names[] = { RUN_CONTROL, RUN_FILTER, RUN_LOGGER, RUN_IDLE };
static struct swl_lane lanes[CONTEXTS];
static struct counts *counts;
static uint32_t *saved_stacks[IDLE + 1];
static volatile bool ready[IDLE], in_span[CONTEXTS];
static volatile enum context thread = IDLE, running = IDLE;
static uint32_t charged_ticks;

static void mask(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
}

static void unmask(void)
{
    __asm__ volatile("cpsie i; isb" ::: "memory");
}

/* Masked. Charges whoever had the core, and returns it. */
static enum context hand_over(enum context next)
{
    enum context last = running;
    uint32_t now = swl_port_counter().low;
    counts->ticks[last] += (now - charged_ticks) & 0xffffff;
    charged_ticks = now;
    running = next;
    return last;
}

static void spin(uint32_t rounds)
{
    __asm__ volatile("1: subs %0, #1; bne 1b" : "+r"(rounds)::"cc");
}

static void serve(enum context self, swl_name name, uint32_t rounds)
{
    mask();
    enum context victim = hand_over(self);
    counts->taken[victim][self] += in_span[victim];
    swl_begin(&lanes[self], name);
    in_span[self] = true;
    unmask();
    spin(rounds);
    mask();
    in_span[self] = false;
    hand_over(victim);
    swl_end(&lanes[self], name);
    unmask();
}

static void on_tick(void)
{
    static uint32_t ticks;
    serve(TICK, ON_TICK, 400);
    if (++ticks % 5 == 0 && ticks <= 5 * JOBS)
        ready[CONTROL] = true;
    REGISTER(ICSR) = PEND_SWITCH;
}

static void on_urgent(void)
{
    REGISTER(URGENT_TIMER + 12) = 1;
    serve(URGENT, ON_URGENT, 150);
}

static enum context choose(void)
{
    static enum context worker = LOGGER;
    if (ready[CONTROL])
        return CONTROL;
    for (int tries = 0; tries < 2; tries++)
        if (ready[worker = worker == FILTER ? LOGGER : FILTER])
            return worker;
    return IDLE;
}

__attribute__((used)) static uint32_t *switch_threads(uint32_t *stack)
{
    enum context next = choose();
    if (next == thread)
        return stack;
    saved_stacks[thread] = stack;
    counts->switches++;
    counts->taken[thread][next] += in_span[thread];
    hand_over(CORE);
    swl_switch_out(&lanes[CORE], run_names[thread]);
    hand_over(thread = next);
    swl_switch_in(&lanes[CORE], run_names[next], next == IDLE ? SWL_NO_LANE : next);
    return saved_stacks[next];
}

/* Handlers run on the stack of the thread that they interrupt, so there is only one to switch. */
__attribute__((naked)) static void on_switch(void)
{
    __asm__ volatile("cpsid i; push {r3-r11, lr}; mov r0, sp; bl switch_threads; mov sp, r0;"
                     "pop {r3-r11, lr}; cpsie i; bx lr");
}

static void run_job(enum context self, swl_name name, uint32_t job, uint32_t rounds)
{
    mask();
    hand_over(self);
    uint32_t before = counts->ticks[self];
    swl_begin_task(&lanes[self], name, job);
    in_span[self] = true;
    unmask();
    spin(rounds);
    mask();
    in_span[self] = false;
    hand_over(self);
    swl_end(&lanes[self], name);
    counts->job_ticks[self][job] = counts->ticks[self] - before;
    unmask();
}

static _Noreturn void run_thread(enum context self)
{
    static const swl_name jobs[] = { STEER, FIR, FLUSH };
    static const uint32_t rounds[] = { 2000, 9000, 5000 };
    for (uint32_t job = 0;; job++) {
        run_job(self, jobs[self], job, rounds[self]);
        ready[self] = self != CONTROL && job + 1 < JOBS;
        if (!ready[self])
            REGISTER(ICSR) = PEND_SWITCH;
        unmask();
    }
}

/* As on_switch() would have left it, below the frame of an exception. */
static void create_thread(enum context self, const char *name, void *region)
{
    static uint32_t stacks[IDLE][STACK_WORDS] __attribute__((aligned(8)));
    uint32_t *frame = &stacks[self][STACK_WORDS - 8];
    frame[0] = self;
    frame[6] = (uint32_t)(uintptr_t)run_thread & ~1u;
    frame[7] = 1u << 24;
    frame[-1] = 0xfffffff9;
    saved_stacks[self] = frame - 10;
    ready[self] = self != CONTROL;
    swl_lane_open(&lanes[self], region, self, 0, SWL_WORKER, name);
}

static void start_interrupts(void)
{
    static uint32_t vectors[VECTORS] __attribute__((aligned(256)));
    for (uint32_t i = 1; i < VECTORS; i++)
        vectors[i] = REGISTER(4 * i);
    vectors[SWITCH_VECTOR] = (uint32_t)(uintptr_t)on_switch;
    vectors[URGENT_VECTOR] = (uint32_t)(uintptr_t)on_urgent;
    REGISTER(VTOR) = (uint32_t)(uintptr_t)vectors;
    REGISTER(SHPR3) = 0xffu << 16;
    REGISTER(NVIC_IPR2) = 0x80u << 8;
    REGISTER(URGENT_TIMER + 8) = URGENT_TICKS;
    REGISTER(URGENT_TIMER) = 9;
    board_interrupt_every_us(TICK_US, on_tick);
}

int main(void)
{
    char *region = board_shared_memory();
    counts = (void *)(region + BOARD_SHARED_BYTES / 2);
    struct swl_layout layout = { .lanes = CONTEXTS, .ring_bytes = counts->ring_bytes };
    struct swl_region_options options = { sizeof options, counts->full };
    swl_region_format_with(region, BOARD_SHARED_BYTES / 2, &layout, &options);
    swl_device_start(region, &(struct swl_counter){ .hz = board_counter_hz() });
    swl_names_publish(region, 0, names);
    swl_lane_open(&lanes[CORE], region, CORE, 0, SWL_SCHEDULER | SWL_ON_CORE(0), "core 0");
    swl_lane_open(&lanes[TICK], region, TICK, 0, SWL_INTERRUPT | SWL_ON_CORE(0), "timer");
    swl_lane_open(&lanes[URGENT], region, URGENT, 0, SWL_INTERRUPT | SWL_ON_CORE(0), "radio");
    create_thread(CONTROL, "control", region);
    create_thread(FILTER, "filter", region);
    create_thread(LOGGER, "logger", region);
    charged_ticks = swl_port_counter().low;
    swl_switch_in(&lanes[CORE], RUN_IDLE, SWL_NO_LANE);
    start_interrupts();
    while (ready[FILTER] || ready[LOGGER] ||
           !((volatile struct counts *)counts)->job_ticks[CONTROL][JOBS - 1])
        ;
    mask();
    hand_over(IDLE);
    swl_switch_out(&lanes[CORE], RUN_IDLE);
    for (int i = 0; i < CONTEXTS; i++)
        swl_lane_close(&lanes[i]);
    swl_device_finish(region);
    return 0;
}
