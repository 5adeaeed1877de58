/* `swimlane probe`: whether a port is right, and what it costs. */
#include "report/probe/probe.h"

#include "cli/cli.h"
#include "cli/device_input.h"
#include "cli/text/table.h"

static const char help[] =
    "Usage: swimlane probe [OPTION...] -d DEVICE\n"
    "\n"
    "Drains a device that runs the self-test (swl_selftest.h), and checks its port: stale or torn\n"
    "data, ping time, the counter's width, order, step and rate, the offset between lanes, and "
    "what\n"
    "a marker and a publish cost. Exits 1 on a fault, such as a rate more than 1,000 ppm off.\n"
    "What the rings held is consumed, and not kept.\n"
    "\n"
    "Options:\n"
    "  -d, --device DEVICE   As for record\n"
    "  --duration TIME       Watch so long (default 2s); a wrong width shows only at a wrap\n"
    "  --json                Print JSON, as schema/probe.json describes it\n"
    "\n"
    "Examples:\n"
    "  swimlane probe -d shm:/dev/shm/npu0\n"
    "  swimlane probe -d pci:0000:3b:00.0,bar=2 --duration 10s\n";

static void print_text(const struct swl_probe *probe)
{
    static const enum cli_style styles[] = { CLI_YELLOW, CLI_GREEN, CLI_RED };
    struct cli_table table = CLI_TABLE("check", "result", "~finding");
    for (size_t i = 0; i < SWL_PROBE_CHECKS; i++) {
        cli_text_cell(&table, probe->checks[i].name);
        cli_text_cell(&table, swl_probe_result_word(probe->checks[i].result));
        cli_style_cell(&table, styles[probe->checks[i].result]);
        cli_text_cell(&table, probe->checks[i].sentence.text);
    }
    cli_table_print(&table, stdout);
    cli_paragraph(stdout, CLI_BOLD, "%s",
                  probe->faulty        ? "The port is faulty. Mend it, then probe again."
                  : probe->self_tested ? "No fault was found."
                                       : "No fault was found, but no self-test ran: have the "
                                         "firmware call swl_selftest_step().");
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        { "device", required_argument, NULL, 'd' },
        { "duration", required_argument, NULL, 't' },
        { "json", no_argument, NULL, 'j' },
        { 0 },
    };
    struct cli_device_input input = { .most_ns = 2000000000 };
    struct swl_timeline *timeline;
    struct swl_probe probe;
    struct swl_error error;
    bool json = false;
    for (int option; (option = cli_option(argc, argv, "d:", options)) != -1;) {
        if (option == 'd' && input.device)
            cli_usage_error("probe checks one device at a time; give -d once");
        if (option == 'd')
            input.device = optarg;
        if (option == 't' && (input.most_ns = cli_time_ns("--duration", optarg)) <= 0)
            cli_usage_error("--duration must be above zero");
        json |= option == 'j';
    }
    if (!input.device || optind < argc)
        cli_usage_error("name the device with -d, such as -d shm:/dev/shm/npu0");
    int status = cli_open_device(&input, &timeline);
    if (status)
        return status;
    int rc = swl_probe_judge(timeline, &probe, &error);
    swl_timeline_close(timeline);
    if (rc < 0)
        return cli_fail(&error);
    if (json)
        status = cli_print_json(swl_probe_json(&probe));
    else
        print_text(&probe);
    return probe.faulty ? CLI_FAILED : status;
}

CLI_COMMAND(8, "probe", "Check that a port is right, and measure what it costs", help, run)
