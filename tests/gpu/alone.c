/*
 * Checks the collector and a runtime's helper on a machine where libswimlane cannot be built. It
 * stands in for the library: it takes the helper's driver, asks the clock, and reads a slot itself.
 */
#include "names.h"
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define RECORDS 8
#define SLOT_BYTES (RECORDS * SWL_GPU_RECORD_BYTES + SWL_GPU_HEADER_BYTES)
#define DRIFT 50e-6 /* what captures assume of a clock's rate */
#define PATIENCE_NS 120e9

struct fact {
    swl_gpu_word ticks;
    double after_ns, by_ns;
};

static struct swl_gpu_driver driver;
static struct swl_gpu_memory mailbox = { .bytes = 4096 }, slots = { .bytes = 4096 },
                             copy = { .bytes = 4096 };
static unsigned step_ticks, failures;

bool swl_gpu_on_recorder_thread(void)
{
    return false;
}

int swl_gpu_add(struct swl_recorder *recorder, const struct swl_gpu_driver *given, const char *name,
                const struct swl_gpu_options *options, struct swl_gpu **gpu,
                struct swl_error *error)
{
    (void)recorder, (void)options, (void)gpu, (void)error;
    printf("on %s\n", name);
    driver = *given;
    return 0;
}

static void require(const char *failure)
{
    if (!failure)
        return;
    fprintf(stderr, "%s\n", failure);
    exit(1);
}

static void expect(bool holds, const char *what)
{
    printf("%s %s\n", holds ? "passed" : "FAILED", what);
    failures += !holds;
}

static double now_ns(void)
{
    static time_t start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    start = start ? start : now.tv_sec;
    return (double)(now.tv_sec - start) * 1e9 + (double)now.tv_nsec;
}

/* The narrowest answer of one clock kernel. */
static struct fact ask_clock(void)
{
    volatile struct swl_gpu_mailbox *box = memset(mailbox.host, 0, sizeof *box);
    struct fact best = { .by_ns = 1e18 };
    double pinged_ns = now_ns();
    require(driver.ask_clock(driver.context, &mailbox, driver.side_stream));
    for (swl_gpu_word round = 0; !box->done || round < box->done >> 32;) {
        swl_gpu_word ticks = round < SWL_GPU_ROUNDS ? box->ticks[round] : 0;
        double seen_ns = now_ns();
        require(seen_ns - pinged_ns > PATIENCE_NS ? "the clock kernel does not answer" : NULL);
        if (!ticks)
            continue;
        if (seen_ns - pinged_ns < best.by_ns - best.after_ns)
            best = (struct fact){ ticks, pinged_ns, seen_ns };
        pinged_ns = seen_ns;
        box->ping = ++round;
    }
    step_ticks = (unsigned)box->done > step_ticks ? (unsigned)box->done : step_ticks;
    return best;
}

static double ns_a_tick(struct fact first, struct fact last)
{
    return (last.by_ns + last.after_ns - first.by_ns - first.after_ns) / 2 /
           (double)(last.ticks - first.ticks);
}

/* When the clock showed `ticks`, which lie between two facts. */
static struct fact place(struct fact first, struct fact last, swl_gpu_word ticks)
{
    double share = (double)(ticks - first.ticks) / (double)(last.ticks - first.ticks);
    double slack_ns =
        step_ticks * ns_a_tick(first, last) + DRIFT * (last.by_ns - first.after_ns) / 2;
    return (struct fact){ ticks,
                          first.after_ns + share * (last.after_ns - first.after_ns) - slack_ns,
                          first.by_ns + share * (last.by_ns - first.by_ns) + slack_ns };
}

static const swl_gpu_word *fetch(void)
{
    bool passed = false;
    require(driver.copy(driver.context, &copy, &slots, SLOT_BYTES, driver.side_stream));
    require(driver.mark(driver.context, &slots, driver.side_stream));
    while (!passed)
        require(driver.passed(driver.context, &slots, &passed));
    return copy.host;
}

static void check_span(void *stream, unsigned ticks)
{
    struct call call = { SPIN, { 1, 1 }, { 1, 1 }, .numbers = { 1, ticks, 0, 1 } };
    struct swl_gpu_buffer buffer = { .slots = slots.device, .shape = { 1, 0, 1, RECORDS } };
    require(driver.clear(driver.context, &slots, SLOT_BYTES, stream));
    struct fact first = ask_clock();
    double before_ns = now_ns();
    void *timing = runtime_launch(stream, &call, &buffer, true);
    struct fact beside = ask_clock();
    runtime_wait(stream);
    double after_ns = now_ns(), timed_ns = (double)runtime_timed_ns(timing);
    struct fact last = ask_clock();

    const swl_gpu_word *records = fetch();
    const struct swl_gpu_header *header = (const void *)(records + 2 * RECORDS);
    swl_gpu_word name = (swl_gpu_word)(ITEM & 0xffff) << 48;
    swl_gpu_word begin =
        records[0] - name - ((swl_gpu_word)SWL_GPU_BEGIN_TASK << SWL_GPU_TICK_BITS);
    swl_gpu_word end = records[2] - name - ((swl_gpu_word)SWL_GPU_END << SWL_GPU_TICK_BITS);
    struct fact began = place(first, last, begin), ended = place(first, last, end);
    struct fact placed = place(first, last, beside.ticks);
    double span_ns =
        (double)(end - begin) * (driver.hz ? 1e9 / (double)driver.hz : ns_a_tick(first, last));
    printf("a span of %.0f ns, which the runtime times at %.0f ns, is placed to %.0f ns\n", span_ns,
           timed_ns, (began.by_ns - began.after_ns) / 2);
    expect(header->mode == SWL_GPU_DROPS && header->at == 2 - RECORDS && header->blocks == 1 &&
               header->opened_ticks <= begin && begin + ticks <= end && end <= header->closed_ticks,
           "the slot holds the span");
    expect(began.by_ns >= before_ns && ended.after_ns <= after_ns,
           "its bound holds on the host's clock");
    expect(placed.by_ns >= beside.after_ns && placed.after_ns <= beside.by_ns,
           "so does that of a reading beside it");
    expect(ended.after_ns - began.by_ns <= timed_ns * 1.001 + 2000,
           "it is no longer than the runtime says");
    /* A GPU's events hold little but the kernel. A CPU's hold whatever else the machine runs. */
    if (driver.hz)
        expect(span_ns >= timed_ns * 0.999 - 200000, "nor much shorter");
}

int main(void)
{
    struct swl_gpu *gpu;
    struct swl_error error;
    runtime_start();
    require(runtime_add(NULL, 0, NULL, &gpu, &error) ? error.message : NULL);
    require(driver.allocate(driver.context, &mailbox, true));
    require(mailbox.host ? NULL : "the mailbox is not mapped");
    require(driver.allocate(driver.context, &copy, true));
    require(driver.allocate(driver.context, &slots, false));
    void *stream = runtime_stream(0);
    ask_clock();
    for (unsigned ticks = 20000; ticks <= 20000000; ticks *= 10)
        check_span(stream, ticks);
    printf("timer_step_ticks %u\n", step_ticks);
    return failures != 0;
}
