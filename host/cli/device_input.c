#include "cli/device_input.h"

#include "base/temporary.h"
#include "cli/cli.h"
#include "cli/expand.h"
#include "record/launcher/launcher.h"
#include "runner/runner.h"

#include <stdio.h>
#include <stdlib.h>

static int record(const struct cli_device_input *input, char *text, int fd, struct swl_error *error)
{
    struct runner_plan plan = {
        .recording = { .fd = fd,
                       .look_only = input->look_only,
                       .meta = { .rank = -1, .world_size = -1 } },
        .devices = { &text, 1, 1 },
        .duration_ns = input->most_ns,
        .selftest = true,
    };
    struct runner runner;
    int rc = runner_open(&runner, &plan, error);
    while (!rc && !runner.reason &&
           !(input->enough && runner.elapsed_ns >= input->least_ns &&
             input->enough(&runner.progress, runner.elapsed_ns)))
        rc = runner_poll(&runner, error);
    if (!rc)
        rc = runner_finish(&runner, error);
    runner_close(&runner);
    return rc;
}

int cli_open_device(const struct cli_device_input *input, struct swl_timeline **out)
{
    struct swl_launch launch;
    struct swl_error error;
    char path[32];
    swl_launch_read(&launch, &cli_warner);
    char *text = cli_expand("-d", input->device, launch.rank, launch.local_rank);
    int fd = swl_temporary_open(&error), rc = fd < 0 ? fd : record(input, text, fd, &error);
    struct swl_timeline_options reading = input->reading;
    reading.title = text;
    if (input->fd)
        *input->fd = SWL_MAX(fd, -1);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (rc == 0)
        rc = swl_timeline_open(&(const char *){ path }, 1, &reading, out, &error);
    free(text);
    return rc < 0 ? cli_fail(&error) : CLI_FINE;
}
