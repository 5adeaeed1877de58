/* Lists the PCI devices. The one file that uses libpci, and of it only what 3.6 has. */
#include "runner/pci.h"

#ifdef SWL_NO_LIBPCI

int runner_pci_find(const char *which, runner_pci_devices *devices, struct swl_error *error)
{
    (void)which, (void)devices;
    return swl_fail(
        error, SWL_ERROR_REFUSED,
        "this swimlane was built without libpci, so it cannot reach PCI devices; install "
        "libpci-dev (pciutils-devel), and build it from source without LIBPCI=no");
}

#else

#include <errno.h>
#include <fcntl.h>
#include <pci/pci.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* libpci's error hook gets no context, and must not return. */
static jmp_buf escape;
static char complaint[512];

__attribute__((format(printf, 1, 2), noreturn)) static void complain(char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    longjmp(escape, 1);
}

/* What libpci warns of shows again as a reason why a device cannot be used. */
static void overlook(char *format, ...)
{
    (void)format;
}

static void look_up(struct pci_access *access, int what, int first, int second, char (*to)[128])
{
    char buffer[sizeof *to];
    const char *name = pci_lookup_name(access, buffer, sizeof buffer, what, first, second);
    snprintf(*to, sizeof *to, "%s", name ? name : "");
}

/* libpci knows the driver only from 3.8 on. */
static void find_driver(struct runner_pci_device *device)
{
    struct runner_pci_path link =
        runner_pci_sysfs_path("bus/pci/devices/", device->address, "/driver");
    char target[PATH_MAX] = "";
    if (readlink(link.text, target, sizeof target - 1) > 0)
        snprintf(device->driver, sizeof device->driver, "%.63s", basename(target));
}

static void describe(struct pci_access *access, struct pci_dev *from, struct runner_pci_device *to)
{
    pci_fill_info(from, PCI_FILL_IDENT | PCI_FILL_CLASS | PCI_FILL_BASES | PCI_FILL_SIZES);
    snprintf(to->address, sizeof to->address, "%04x:%02x:%02x.%u", from->domain, from->bus,
             from->dev, from->func);
    find_driver(to);
    to->vendor_id = from->vendor_id;
    to->device_id = from->device_id;
    to->command = pci_read_word(from, PCI_COMMAND);
    look_up(access, PCI_LOOKUP_VENDOR, from->vendor_id, 0, &to->vendor_name);
    look_up(access, PCI_LOOKUP_DEVICE, from->vendor_id, from->device_id, &to->device_name);
    look_up(access, PCI_LOOKUP_CLASS, from->device_class, 0, &to->class_name);
    for (unsigned bar = 0; bar < RUNNER_PCI_BARS; bar++) {
        to->bar_bytes[bar] = from->base_addr[bar] & PCI_BASE_ADDRESS_SPACE_IO ? 0 : from->size[bar];
        to->bar_starts[bar] = from->base_addr[bar] & PCI_ADDR_MEM_MASK;
    }
}

/* A part that libpci finds missing would match anything, so each must be there. */
static bool parse_filter(const char *which, struct pci_filter *filter)
{
    char text[32];
    if ((size_t)snprintf(text, sizeof text, "%s", which) >= sizeof text)
        return false;
    if (strchr(text, '.'))
        return !pci_filter_parse_slot(filter, text) && filter->bus >= 0 && filter->slot >= 0 &&
               filter->func >= 0;
    return strlen(text) == sizeof "1af4:1110" - 1 && !pci_filter_parse_id(filter, text) &&
           filter->vendor >= 0 && filter->device >= 0;
}

static int scan(struct pci_access *access, const char *which, runner_pci_devices *devices,
                struct swl_error *error)
{
    struct pci_filter filter;
    pci_filter_init(access, &filter);
    if (which && !parse_filter(which, &filter))
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "'%s' is neither an address, like 0000:03:00.0, nor VENDOR:DEVICE, like "
                        "1af4:1110; `swimlane devices` shows both",
                        which);
    pci_init(access);
    pci_scan_bus(access);
    for (struct pci_dev *found = access->devices; found; found = found->next) {
        if (!pci_filter_match(&filter, found))
            continue;
        struct runner_pci_device *device = swl_array_push(devices);
        if (!device)
            return swl_fail_memory(error);
        describe(access, found, device);
    }
    return 0;
}

static int scan_guarded(struct pci_access *access, const char *which, runner_pci_devices *devices,
                        struct swl_error *error)
{
    if (setjmp(escape))
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "cannot list the PCI devices: %s; check that sysfs is mounted", complaint);
    return scan(access, which, devices, error);
}

/* Only the domain, which comes first, has no fixed number of digits. */
static int by_address(const void *first, const void *second)
{
    const char *a = ((const struct runner_pci_device *)first)->address;
    const char *b = ((const struct runner_pci_device *)second)->address;
    return strlen(a) == strlen(b) ? strcmp(a, b) : (int)strlen(a) - (int)strlen(b);
}

int runner_pci_find(const char *which, runner_pci_devices *devices, struct swl_error *error)
{
    struct runner_pci_path root = runner_pci_sysfs_path("bus/pci", "", "");
    if (faccessat(AT_FDCWD, root.text, R_OK | X_OK, AT_EACCESS))
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "cannot list the PCI devices: %.512s: %s; check that sysfs is mounted and "
                        "readable, or in a container run on its host",
                        root.text, strerror(errno));
    struct pci_access *access = pci_alloc();
    access->error = complain;
    access->warning = overlook;
    access->method = PCI_ACCESS_SYS_BUS_PCI;
    pci_set_param(access, "sysfs.path", root.text);
    int rc = scan_guarded(access, which, devices, error);
    pci_cleanup(access);
    if (!rc && devices->count)
        qsort(devices->items, devices->count, sizeof *devices->items, by_address);
    return rc;
}

#endif
