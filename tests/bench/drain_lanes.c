/*
 * Drains 72 lanes of 1 us tasks on a 1 GHz counter. The rings are filled between the polls, so that
 * the runner has the cores to itself. Usage: drain_lanes flat|scattered|mixed CORES CAPTURE.
 */
#define DEVICE_LANES 72
#include "device.h"

#define RING_BYTES (1u << 20)
#define TURN_MARKERS 24000u /* of each lane: under a third of its ring */
#define TURNS 20

uint64_t paced_ticks, paced_step, paced_noise;

/* As a scheduler deals them out: the ids of a lane's tasks go in no equal steps. */
static void run_scattered(struct swl_lane *lane, uint64_t first, uint64_t tasks)
{
    WORKLOAD(first, tasks, swl_begin_task(lane, TASK, task * DEVICE_LANES + (paced_noise >> 58)),
             swl_end(lane, TASK))
}

static void fill_rings(struct device *device, const char *workload, uint64_t turn)
{
    bool mixed = !strcmp(workload, "mixed");
    uint64_t tasks = TURN_MARKERS / (mixed ? TILE_MARKERS : 2), lanes = mixed ? MIXED_LANES : 1;
    paced_step = 1000 * tasks / TURN_MARKERS / lanes;
    for (size_t i = 0; i < DEVICE_LANES; i += lanes) {
        paced_ticks = turn * tasks * 1100;
        if (mixed)
            run_mixed(device->lanes + i, turn * tasks * lanes, tasks * lanes);
        else if (!strcmp(workload, "flat"))
            run_flat(device->lanes + i, turn * tasks, tasks);
        else
            run_scattered(device->lanes + i, turn * tasks, tasks);
    }
}

int main(int argc, char **argv)
{
    static struct device device;
    double seconds[TURNS];
    if (argc != 4)
        return 2;
    device.cores = strtoul(argv[2], NULL, 10);
    device_start(&device, RING_BYTES, SWL_BATCHED, argv[3]);
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        fill_rings(&device, argv[1], turn);
        double start = seconds_on(CLOCK_MONOTONIC);
        device_drain(&device);
        seconds[turn] = seconds_on(CLOCK_MONOTONIC) - start;
    }
    if (device_stop(&device).kept != (uint64_t)TURNS * TURN_MARKERS * DEVICE_LANES)
        return 1;
    printf("%f\n", TURN_MARKERS * DEVICE_LANES / median(seconds, TURNS));
    return 0;
}
