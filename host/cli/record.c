/* `swimlane record`: turns the command line into a plan for the runner. */
#include "capture/format.h"
#include "cli/cli.h"
#include "cli/expand.h"
#include "cli/recording.h"
#include "cli/trigger_options.h"
#include "record/launcher/expand.h"
#include "record/launcher/labels.h"
#include "record/launcher/launcher.h"
#include "runner/device.h"
#include "runner/nvtx.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: swimlane record [-d DEVICE...] -o FILE [OPTION...] [-- JOB...]\n"
    "\n"
    "Drains devices into a capture until the job exits. With no job it stops when the devices\n"
    "finish, or on SIGINT or SIGTERM. It exits as the job did, or with 125 if the job succeeded\n"
    "and recording failed. With no -d it records the job's own spans.\n"
    "\n"
    "Devices:\n"
    "  shm:PATH[,offset=N]               a file that the device or the job maps too\n"
    "  shm:/dev/uioN[,map=N][,offset=N]  a UIO window; or shm:/dev/mem,offset=ADDRESS\n"
    "  pci:ADDRESS[,bar=N][,offset=N]    a BAR; counter=OFFSET names a counter register\n"
    "  pci:VENDOR:DEVICE[,index=N]       the same, found by its ids\n"
    "  gdb:HOST:PORT,address=N           behind a GDB server, or gdb:SOCKET; elf=FILE and\n"
    "                                    symbol=NAME find the address\n"
    "  sim[:KEY=VALUE,...]               a simulated device\n"
    "  host[:lanes=N,ring=SIZE]          the job's own spans; every job has this anyway\n"
    "With lanes=N,ring=SIZE the runner makes and formats the region, and then also takes\n"
    "names=SIZE, tables=N, block=SIZE, line=SIZE and full=overwrite (keep the newest).\n"
    "\n"
    "Options:\n"
    "  -d, --device DEVICE    a device to drain; repeat it for several\n"
    "  -o, --output FILE      the capture; - is standard output\n"
    "  --force                replace an existing FILE, unless a runner is writing it\n"
    "  --duration TIME        stop recording after so long; the job runs on\n"
    "  --categories LIST      record only these categories, with commas between\n"
    "  --block                make a lane wait for room instead of dropping markers\n"
    "  --keep SIZE            keep only the newest data, within SIZE on disk\n"
    "  --stall TIME           report when a lane with an open span is silent for so long\n"
    "  --trigger WHEN         save the window around each such moment as FILE.triggerN.swl:\n"
    "                         'NAME>TIME' (a longer span), NAME (an instant), stall, signal\n"
    "                         (SIGUSR1) or call (swl_host_trigger); repeat it for several\n"
    "  --trigger-window TIME  how much before and after, or BEFORE:AFTER; by default 1s\n"
    "  --trigger-limit N      the most windows to save; by default 10\n"
    "  --paused               store no markers until SIGUSR2 or swl_host_resume\n"
    "  --label KEY=VALUE      store this in the capture; repeat it for several\n"
    "  --rank N               this rank; by default the launcher's\n"
    "  --world-size N         how many ranks there are; by default the launcher's\n"
    "  --run-id TEXT          what the ranks of one run share; by default the launcher's\n"
    "  --user USER            under sudo: once the BARs are mapped, record and run JOB as USER\n"
    "  --nvtx                 also record the NVTX ranges and marks of JOB, unchanged as it is\n"
    "  -q, --quiet            print only warnings and errors\n"
    "\n"
    "FILE and DEVICE expand %r (rank), %l (rank on this host), %h (host name), %p (process id),\n"
    "%q{VAR} and %%. TIME is like 1.5s or 20ms, and SIZE like 64K or 1G.\n"
    "\n"
    "Examples:\n"
    "  swimlane record -d sim -o run.swl\n"
    "  swimlane record -d shm:/dev/shm/npu0,lanes=8,ring=1M -o run.swl -- ./job\n"
    "  swimlane record -o run.swl --keep 64M --trigger 'step>50ms' -- ./job\n"
    "  sudo swimlane record -d pci:0000:03:00.0,bar=2 --user \"$USER\" -o run.swl -- ./job\n"
    "  mpirun swimlane record -d shm:/dev/shm/npu%l -o %r.swl --keep 1G --stall 30s -- ./job\n";

enum {
    FORCE = 256,
    DURATION,
    CATEGORIES,
    BLOCK,
    KEEP,
    STALL,
    TRIGGER,
    TRIGGER_WINDOW,
    TRIGGER_LIMIT,
    PAUSED,
    LABEL,
    RANK,
    WORLD_SIZE,
    RUN_ID,
    USER,
    NVTX,
};

static const struct option options[] = {
    { "device", required_argument, NULL, 'd' },
    { "output", required_argument, NULL, 'o' },
    { "quiet", no_argument, NULL, 'q' },
    { "force", no_argument, NULL, FORCE },
    { "duration", required_argument, NULL, DURATION },
    { "categories", required_argument, NULL, CATEGORIES },
    { "block", no_argument, NULL, BLOCK },
    { "keep", required_argument, NULL, KEEP },
    { "stall", required_argument, NULL, STALL },
    { "trigger", required_argument, NULL, TRIGGER },
    { "trigger-window", required_argument, NULL, TRIGGER_WINDOW },
    { "trigger-limit", required_argument, NULL, TRIGGER_LIMIT },
    { "paused", no_argument, NULL, PAUSED },
    { "label", required_argument, NULL, LABEL },
    { "rank", required_argument, NULL, RANK },
    { "world-size", required_argument, NULL, WORLD_SIZE },
    { "run-id", required_argument, NULL, RUN_ID },
    { "user", required_argument, NULL, USER },
    { "nvtx", no_argument, NULL, NVTX },
    { 0 },
};

static void require(bool holds, const char *mistake)
{
    if (!holds)
        cli_usage_error("%s", mistake);
}

static int64_t length_ns(const char *option)
{
    int64_t ns = cli_time_ns(option, optarg);
    if (ns <= 0)
        cli_usage_error("%s: '%s' must be above zero", option, optarg);
    return ns;
}

static void take_identity(int option, struct swl_capture_meta *meta)
{
    struct swl_error error;
    if (option == RANK) {
        meta->rank = (int32_t)cli_count("--rank", optarg, SWL_MAX_RANKS - 1);
        meta->rank_source = "--rank";
    } else if (option == WORLD_SIZE) {
        meta->world_size = (int32_t)cli_count("--world-size", optarg, SWL_MAX_RANKS);
        require(meta->world_size, "--world-size: there is at least one rank");
    } else if (option == RUN_ID) {
        meta->run_id = *optarg ? optarg : NULL;
    } else if (swl_labels_add(&meta->labels, optarg, &error) < 0) {
        cli_usage_error("%s", error.message);
    }
}

static void add_device(struct runner_plan *plan, char *text)
{
    if (!swl_array_reserve(&plan->devices, plan->devices.count + 1))
        cli_out_of_memory();
    plan->devices.items[plan->devices.count++] = text;
}

static void take_option(int option, struct cli_recording *request)
{
    struct runner_plan *plan = &request->plan;
    switch (option) {
    case 'd':
        add_device(plan, optarg);
        break;
    case 'o':
        plan->recording.path = optarg;
        break;
    case 'q':
        request->quiet = true;
        break;
    case FORCE:
        plan->recording.force = true;
        break;
    case DURATION:
        plan->duration_ns = length_ns("--duration");
        break;
    case CATEGORIES:
        plan->recording.meta.categories = optarg;
        break;
    case BLOCK:
        plan->recording.block = true;
        break;
    case KEEP:
        plan->recording.keep_bytes = cli_size_bytes("--keep", optarg);
        require(plan->recording.keep_bytes, "--keep: 0 would keep nothing");
        break;
    case STALL:
        request->stall_ns = length_ns("--stall");
        break;
    case NVTX:
        request->nvtx = true;
        break;
    case TRIGGER:
        cli_trigger_add(&plan->triggers, optarg);
        break;
    case TRIGGER_WINDOW:
        cli_trigger_window(&plan->triggers, optarg);
        break;
    case TRIGGER_LIMIT:
        cli_trigger_limit(&plan->triggers, optarg);
        break;
    case PAUSED:
        plan->triggers.options.paused = true;
        break;
    case USER:
        plan->user = optarg;
        break;
    default:
        take_identity(option, &plan->recording.meta);
    }
}

static void check_devices(const struct runner_plan *plan)
{
    size_t hosts = 0;
    for (size_t i = 0; i < plan->devices.count; i++)
        hosts += runner_device_is(plan->devices.items[i], RUNNER_DEVICE_HOST);
    require(plan->devices.count, "name a device with -d, as in -d sim, or a job after --");
    require(hosts <= 1, "-d host is given twice; one region serves all of the job");
    require(!hosts || plan->job, "-d host records a job's own spans; name the job after --");
    if (plan->devices.count - hosts >= SWL_MAX_DEVICES)
        cli_usage_error("a capture holds at most %u devices besides the host", SWL_MAX_DEVICES - 1);
}

static void parse(int argc, char **argv, struct cli_recording *request)
{
    struct runner_plan *plan = &request->plan;
    for (int option; (option = cli_option(argc, argv, "+d:o:q", options)) != -1;)
        take_option(option, request);
    bool separated = !strcmp(argv[optind - 1], "--");
    if (optind < argc && !separated)
        cli_usage_error("'%s' is no option; a job goes after --", argv[optind]);
    require(optind < argc || !separated, "no job follows --");
    plan->job = separated ? argv + optind : NULL;
    if (plan->job && !plan->devices.count)
        add_device(plan, "host");
    require(plan->job || !request->nvtx, "--nvtx records a job's ranges; name the job after --");
    check_devices(plan);
    require(plan->recording.path && *plan->recording.path, "name the capture with -o FILE");
    cli_triggers_complete(request);
}

static void choose_standard_output(struct swl_recording_options *recording)
{
    require(!isatty(STDOUT_FILENO), "-o -: a capture is not text; redirect it, or name a file");
    require(!recording->keep_bytes, "-o -: --keep deletes old data, and so needs a file");
    recording->path = NULL;
    recording->fd = STDOUT_FILENO;
}

/* Or the capture could take the place of a closed standard error, and get the warnings. */
static void occupy_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

static int run(int argc, char **argv)
{
    struct cli_recording request = { .plan.recording.meta = { .rank = -1, .world_size = -1 } };
    struct runner_plan *plan = &request.plan;
    struct swl_capture_meta *meta = &plan->recording.meta;
    struct swl_launch launch;
    struct swl_error error;
    parse(argc, argv, &request);
    if (request.nvtx && runner_inject_nvtx(&cli_warner, &error) < 0)
        return cli_fail(&error);
    swl_launch_read(&launch, meta->rank < 0 ? &cli_warner : &(struct swl_warner){ 0 });
    if (swl_launch_complete(&launch, meta, &error) < 0)
        cli_usage_error("%s", error.message);

    char **devices = plan->devices.items;
    for (size_t i = 0; i < plan->devices.count; i++)
        devices[i] = cli_expand("-d", devices[i], meta->rank, launch.local_rank);
    char *output = cli_expand("-o", plan->recording.path, meta->rank, launch.local_rank);
    if (!plan->user) /* or the folders would be root's */
        swl_make_ranks_folders(plan->recording.path, output);
    plan->recording.path = output;
    if (!strcmp(output, "-"))
        choose_standard_output(&plan->recording);
    occupy_standard_descriptors();
    int status = cli_record(&request);

    for (size_t i = 0; i < plan->devices.count; i++)
        free(devices[i]);
    free(devices);
    free(output);
    cli_triggers_free(&plan->triggers);
    json_decref(meta->labels);
    return status;
}

CLI_COMMAND(0, "record", "Drain devices into a capture, alone or beside a job", help, run)
