/* Whether a device's BAR can be mapped, as far as sysfs tells. */
#include "runner/pci.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct runner_pci_path runner_pci_sysfs_path(const char *folder, const char *address,
                                             const char *file)
{
    struct runner_pci_path path;
    const char *root = secure_getenv("SWIMLANE_SYSFS");
    snprintf(path.text, sizeof path.text, "%s/%s%s%s", root ? root : "/sys", folder, address, file);
    return path;
}

static struct runner_pci_path device_path(const struct runner_pci_device *device, const char *file)
{
    return runner_pci_sysfs_path("bus/pci/devices/", device->address, file);
}

struct runner_pci_path runner_pci_bar_path(const struct runner_pci_device *device, unsigned bar)
{
    char file[24];
    snprintf(file, sizeof file, "/resource%u", bar);
    return device_path(device, file);
}

unsigned runner_pci_default_bar(const struct runner_pci_device *device)
{
    unsigned largest = 0;
    for (unsigned bar = 1; bar < RUNNER_PCI_BARS; bar++)
        if (device->bar_bytes[bar] > device->bar_bytes[largest])
            largest = bar;
    return largest;
}

int runner_pci_explain(const struct runner_pci_device *device, unsigned bar, int cause,
                       struct swl_error *error)
{
    struct runner_pci_path path = runner_pci_bar_path(device, bar);
    if (cause == EACCES)
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "no permission to map BAR %u; run under sudo, or give this user %s", bar,
                        path.text);
    if (cause == EPERM)
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "kernel lockdown forbids mapping a BAR, even to root; boot without Secure "
                        "Boot or lockdown=, or record through the driver with libswimlane");
    if (cause == EINVAL && *device->driver)
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "the driver %s keeps BAR %u to itself; unbind it, or record through it "
                        "with libswimlane",
                        device->driver, bar);
    return swl_fail(error, SWL_ERROR_SYSTEM, "cannot map %s: %s", path.text, strerror(cause));
}

static bool is_locked_down(void)
{
    char modes[128] = ""; /* "none [integrity] confidentiality" */
    FILE *file = fopen(runner_pci_sysfs_path("kernel/security/lockdown", "", "").text, "re");
    bool locked = file && fgets(modes, sizeof modes, file) && !strstr(modes, "[none]");
    if (file)
        fclose(file);
    return locked;
}

int runner_pci_check(const struct runner_pci_device *device, unsigned bar, struct swl_error *error)
{
    unsigned largest = runner_pci_default_bar(device);
    if (!device->bar_bytes[largest])
        return swl_fail(error, SWL_ERROR_REFUSED, "it has no memory BAR to hold a region");
    if (!device->bar_bytes[bar])
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "it has no memory BAR %u; its largest is BAR %u, and `swimlane devices` "
                        "shows the rest",
                        bar, largest);
    if (device->command == UINT16_MAX)
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "it does not answer; check its power state and the kernel's log");
    /* Not the `enable` file: that reads 0 where the BIOS, and no driver, turned decoding on. */
    if (!(device->command & PCI_COMMAND_MEMORY))
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "it is disabled (memory decoding is off); load its driver, or write 1 "
                        "to %s",
                        device_path(device, "/enable").text);
    /* The kernel would map it from the start of its page, which may be another device's. */
    if (device->bar_starts[bar] % (unsigned)getpagesize())
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "BAR %u is smaller than a page and does not start on one, so it cannot be "
                        "mapped alone; use another bar=, or boot with pci=resource_alignment=%s",
                        bar, device->address);
    if (is_locked_down())
        return runner_pci_explain(device, bar, EPERM, error);
    if (faccessat(AT_FDCWD, runner_pci_bar_path(device, bar).text, R_OK | W_OK, AT_EACCESS))
        return runner_pci_explain(device, bar, errno, error);
    return 0;
}
