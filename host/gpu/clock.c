/*
 * Clock facts from a kernel of our own on the side stream; its other half is swl_gpu_answer_(). Its
 * first reading is a whole launch after the host's. The later ones answer pings, and so are only a
 * trip across the bus away. The host never waits long: a GPU that is full answers at a later poll.
 */
#include "base/host_clock.h"
#include "gpu/state.h"

#include <unistd.h>

#define LISTEN_NS 300000
#define FIRST_ANSWER_NS 60000000000 /* the runtime may have to compile the kernel */
#define LAST_ANSWER_NS 2000000000

bool swl_gpu_clock_offer(struct swl_gpu *gpu, struct swl_fact fact)
{
    return !gpu->clock.sampler || swl_sampler_offer(gpu->clock.sampler, &fact);
}

void swl_gpu_clock_note_step(struct swl_gpu *gpu, uint32_t step_ticks)
{
    if (step_ticks <= gpu->device.epoch.counter.step_ticks)
        return;
    gpu->device.epoch.counter.step_ticks = step_ticks;
    gpu->device.epoch_changed = true;
}

static void ask(struct swl_gpu *gpu)
{
    struct swl_gpu_clock *clock = &gpu->clock;
    const struct swl_gpu_driver *driver = &gpu->driver;
    memset(clock->mailbox.host, 0, sizeof(struct swl_gpu_mailbox));
    clock->round = 0;
    clock->wanted = false;
    clock->asked = clock->pinged = swl_host_now();
    clock->asking = swl_gpu_worked(
        gpu, driver->ask_clock(driver->context, &clock->mailbox, driver->side_stream));
}

/* Each word tells of itself by not being 0, so neither side needs a fence. */
static bool hear(struct swl_gpu *gpu)
{
    struct swl_gpu_clock *clock = &gpu->clock;
    struct swl_gpu_mailbox *mailbox = clock->mailbox.host;
    struct swl_fact facts[SWL_GPU_ROUNDS];
    size_t count = 0;
    bool ok = true;
    for (struct swl_host_time now = swl_host_now(), start = now;
         clock->asking && now.ns - start.ns < LISTEN_NS;) {
        uint64_t done = __atomic_load_n(&mailbox->done, __ATOMIC_ACQUIRE), ticks = 0;
        if (clock->round < SWL_GPU_ROUNDS)
            ticks = __atomic_load_n(&mailbox->ticks[clock->round], __ATOMIC_ACQUIRE);
        now = swl_host_now();
        if (ticks) {
            facts[count++] = (struct swl_fact){ { ticks }, clock->pinged, now, SWL_FACT_POLL };
            clock->pinged = now;
            __atomic_store_n(&mailbox->ping, ++clock->round, __ATOMIC_SEQ_CST);
        } else if (done && clock->round >= SWL_MIN(done >> 32, SWL_GPU_ROUNDS)) {
            swl_gpu_clock_note_step(gpu, (uint32_t)done);
            clock->asking = false;
        }
    }
    for (size_t i = 0; i < count; i++)
        ok &= swl_gpu_clock_offer(gpu, facts[i]);
    return ok;
}

static bool await(struct swl_gpu *gpu, int64_t patience_ns)
{
    struct swl_host_time start = swl_host_now();
    bool ok;
    while ((ok = hear(gpu)) && gpu->clock.asking && swl_host_now().ns - start.ns < patience_ns)
        usleep(500);
    return ok;
}

int swl_gpu_clock_start(struct swl_gpu *gpu, struct swl_error *error)
{
    struct swl_gpu_clock *clock = &gpu->clock;
    clock->mailbox.bytes = 4096;
    if (swl_gpu_worked(gpu, gpu->driver.allocate(gpu->driver.context, &clock->mailbox, true)))
        ask(gpu);
    if (*gpu->failure)
        return swl_fail(error, SWL_ERROR_SYSTEM, "%s: cannot run the clock kernel: %s", gpu->name,
                        gpu->failure);
    await(gpu, FIRST_ANSWER_NS);
    if ((gpu->running = clock->asking))
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "%s: the clock kernel has not answered in a minute; add the GPU before "
                        "long kernels fill it",
                        gpu->name);
    if (!gpu->device.epoch.counter.step_ticks)
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s: the kernels' clock stands still; define SWL_GPU_CLOCK() to read "
                        "another",
                        gpu->name);
    clock->wanted = true;
    clock->asked.ns -= clock->period_ns;
    return 0;
}

bool swl_gpu_clock_poll(struct swl_gpu *gpu)
{
    struct swl_gpu_clock *clock = &gpu->clock;
    if (!gpu->driver.ask_clock || *gpu->failure)
        return true;
    if (!clock->asking && clock->wanted && swl_host_now().ns - clock->asked.ns >= clock->period_ns)
        ask(gpu);
    return hear(gpu);
}

/* So that the last launch has a fact after it. */
bool swl_gpu_clock_settle(struct swl_gpu *gpu)
{
    if (!gpu->driver.ask_clock || *gpu->failure)
        return true;
    if (!await(gpu, LAST_ANSWER_NS))
        return false;
    if (gpu->clock.asking)
        return true;
    ask(gpu);
    return await(gpu, LAST_ANSWER_NS);
}
