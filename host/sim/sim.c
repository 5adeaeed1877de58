/* The runner's side of the simulator: its transport and its thread. */
#include "sim/sim.h"

#include "sim/device.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct swl_sim {
    struct swl_sim_device device;
    char *name;
    pthread_t thread;
    bool running;
};

/* The region's memory, with a bell on writes and a counter register. */
struct bus {
    struct swl_transport transport;
    struct swl_transport *memory;
    struct swl_sim_device *device;
};

static int bus_read(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    struct bus *bus = (struct bus *)transport;
    return bus->memory->read(bus->memory, offset, to, bytes);
}

static int bus_read_still(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    struct bus *bus = (struct bus *)transport;
    return bus->memory->read_still(bus->memory, offset, to, bytes);
}

static int bus_write(struct swl_transport *transport, uint64_t offset, const void *from,
                     size_t bytes)
{
    struct bus *bus = (struct bus *)transport;
    int rc = bus->memory->write(bus->memory, offset, from, bytes);
    swl_sim_bell_ring(&bus->device->bell);
    return rc;
}

static int bus_read_counter(struct swl_transport *transport, struct swl_device_time *at)
{
    *at = swl_sim_counter_read(&((struct bus *)transport)->device->counter);
    return 0;
}

static void bus_release(struct swl_transport *transport)
{
    swl_transport_close(((struct bus *)transport)->memory);
}

static int open_bus(struct swl_sim *sim, struct swl_transport **out, struct swl_error *error)
{
    struct swl_sim_device *device = &sim->device;
    struct bus *bus = calloc(1, sizeof *bus);
    if (!bus)
        return swl_fail_memory(error);
    bus->device = device;
    bus->transport = (struct swl_transport){
        .name = strdup(sim->name),
        .bytes = device->region_bytes,
        .concurrent = true,
        .cached = device->region,
        .read = bus_read,
        .read_still = bus_read_still,
        .write = bus_write,
        .read_counter = device->keys.sync == SWL_SIM_DIRECT ? bus_read_counter : NULL,
        .release = bus_release,
    };
    int rc = bus->transport.name
                 ? swl_transport_memory(sim->name, device->region, device->region_bytes, false,
                                        &bus->memory, error)
                 : swl_fail_memory(error);
    if (rc < 0)
        swl_transport_close(&bus->transport);
    else
        *out = &bus->transport;
    return rc;
}

static int build(struct swl_sim *sim, struct swl_transport **transport, struct swl_error *error)
{
    struct swl_sim_keys *keys = &sim->device.keys;
    const char *colon = strchr(sim->name, ':');
    if (swl_sim_keys_parse(colon ? colon + 1 : "", keys, error) < 0 ||
        (*keys->truth && swl_sim_truth_check(keys->truth, error) < 0) ||
        swl_sim_device_power_on(&sim->device, error) < 0)
        return error->code;
    return open_bus(sim, transport, error);
}

/* Names the device in a failure; not by its keys, which would crowd out the cause. */
static int named(int rc, struct swl_error *error)
{
    if (rc < 0)
        swl_error_name(error, "sim");
    return rc;
}

int swl_sim_open(const char *name, struct swl_sim **out, struct swl_transport **transport,
                 struct swl_error *error)
{
    struct swl_sim *sim = aligned_alloc(_Alignof(struct swl_sim), sizeof *sim);
    if (!sim)
        return swl_fail_memory(error);
    *sim = (struct swl_sim){ .name = strdup(name) };
    int rc = sim->name ? build(sim, transport, error) : swl_fail_memory(error);
    if (rc < 0)
        swl_sim_close(sim);
    else
        *out = sim;
    return named(rc, error);
}

void swl_sim_run_selftest(struct swl_sim *sim)
{
    sim->device.selftest = true;
}

/* The thread takes no signal: they are all the runner's. */
static int start_thread(struct swl_sim *sim, struct swl_error *error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&sim->thread, NULL, swl_sim_device_run, &sim->device);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        return swl_fail(error, SWL_ERROR_SYSTEM, "cannot start a thread: %s; raise `ulimit -u`",
                        strerror(failure));
    sim->running = true;
    return 0;
}

int swl_sim_start(struct swl_sim *sim, struct swl_error *error)
{
    struct swl_sim_device *device = &sim->device;
    int rc =
        *device->keys.truth ? swl_sim_truth_open(device->keys.truth, &device->truth, error) : 0;
    return named(rc < 0 ? rc : start_thread(sim, error), error);
}

int swl_sim_stop(struct swl_sim *sim, struct swl_error *error)
{
    struct swl_sim_device *device = &sim->device;
    if (sim->running) {
        device->stopping = true;
        swl_sim_bell_ring(&device->bell);
        pthread_join(sim->thread, NULL);
        sim->running = false;
    }
    int rc = swl_sim_truth_close(device->truth, error);
    device->truth = NULL;
    return named(rc, error);
}

void swl_sim_close(struct swl_sim *sim)
{
    struct swl_error unheard;
    if (!sim)
        return;
    swl_sim_stop(sim, &unheard);
    swl_sim_device_power_off(&sim->device);
    free(sim->name);
    free(sim);
}
