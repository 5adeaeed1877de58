/* `swimlane devices`: the PCI devices, and whether each could hold a region. */
#include "base/quantity.h"
#include "cli/cli.h"
#include "cli/text/table.h"
#include "runner/pci.h"
#include "json/value.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: swimlane devices [--json] [ADDRESS | VENDOR:DEVICE]\n"
    "\n"
    "Lists the PCI devices with their memory BARs, and says why one cannot be recorded. It reads\n"
    "sysfs, under $SWIMLANE_SYSFS if that is set, and maps no device.\n"
    "\n"
    "Options:\n"
    "  --json   print JSON, as schema/devices.json describes it\n"
    "\n"
    "Examples:\n"
    "  swimlane devices\n"
    "  sudo swimlane devices 1af4:1110\n";

/* NULL if nothing that can be seen stands in the way. */
static const char *obstacle(const struct runner_pci_device *device, struct swl_error *error)
{
    return runner_pci_check(device, runner_pci_default_bar(device), error) < 0 ? error->message
                                                                               : NULL;
}

static json_t *text_json(const char *text)
{
    return text && *text ? swl_json_text(text, strlen(text)) : json_null();
}

static json_t *device_json(const struct runner_pci_device *device)
{
    struct swl_error error;
    const char *problem = obstacle(device, &error);
    json_t *bars = json_array();
    for (unsigned bar = 0; bar < RUNNER_PCI_BARS; bar++)
        if (device->bar_bytes[bar])
            json_array_append_new(bars, json_pack("{si sI}", "bar", bar, "bytes",
                                                  (json_int_t)device->bar_bytes[bar]));
    return json_pack("{ss so so so so so so so sb so}", "address", device->address, "vendor_id",
                     json_sprintf("%04x", device->vendor_id), "device_id",
                     json_sprintf("%04x", device->device_id), "vendor_name",
                     text_json(device->vendor_name), "device_name", text_json(device->device_name),
                     "class_name", text_json(device->class_name), "driver",
                     text_json(device->driver), "bars", bars, "usable", !problem, "problem",
                     text_json(problem));
}

static int print_json(const runner_pci_devices *devices)
{
    json_t *list = json_array();
    for (size_t i = 0; i < devices->count; i++)
        if (json_array_append_new(list, device_json(&devices->items[i])))
            cli_out_of_memory();
    return cli_print_json(json_pack("{so}", "devices", list));
}

static void print_device(const struct runner_pci_device *device)
{
    struct swl_error error;
    char bars[256] = "";
    for (unsigned bar = 0; bar < RUNNER_PCI_BARS; bar++)
        if (device->bar_bytes[bar])
            sprintf(strchr(bars, 0), "; BAR %u: %s", bar,
                    swl_show_bytes(device->bar_bytes[bar]).text);
    cli_paragraph(stdout, CLI_BOLD, "%s %04x:%04x %s %s", device->address, device->vendor_id,
                  device->device_id, device->vendor_name, device->device_name);
    cli_paragraph(stdout, CLI_PLAIN, "  %s%s%s%s", device->class_name,
                  *device->driver ? "; driver " : "", device->driver, bars);
    if (obstacle(device, &error))
        cli_paragraph(stdout, CLI_YELLOW, "  cannot be used: %s", error.message);
    else
        cli_paragraph(stdout, CLI_GREEN, "  can be mapped: -d pci:%s,bar=%u", device->address,
                      runner_pci_default_bar(device));
}

static int print_text(const runner_pci_devices *devices)
{
    for (size_t i = 0; i < devices->count; i++)
        print_device(&devices->items[i]);
    if (!devices->count)
        puts("No PCI device was found.");
    return CLI_FINE;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = { { "json", no_argument, NULL, 'j' }, { 0 } };
    runner_pci_devices devices = { 0 };
    struct swl_error error;
    bool json = false;
    while (cli_option(argc, argv, "", options) == 'j')
        json = true;
    if (argc - optind > 1)
        cli_usage_error("devices takes at most one address, or one VENDOR:DEVICE");
    int status = runner_pci_find(argv[optind], &devices, &error) < 0 ? cli_fail(&error)
                 : json                                              ? print_json(&devices)
                                                                     : print_text(&devices);
    free(devices.items);
    return status;
}

CLI_COMMAND(9, "devices", "List the PCI devices, and why one cannot be used", help, run)
