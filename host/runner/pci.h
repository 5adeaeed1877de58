/* What libpci and sysfs know of this machine's PCI devices. Nothing here maps or writes one. */
#ifndef SWL_RUNNER_PCI_H
#define SWL_RUNNER_PCI_H

#include "base/array.h"
#include "base/error.h"

#include <limits.h>
#include <stdint.h>

#define RUNNER_PCI_BARS 6

struct runner_pci_device {
    char address[24]; /* 0000:00:05.0 */
    uint16_t vendor_id, device_id;
    char vendor_name[128], device_name[128], class_name[128];
    char driver[64];                     /* empty = none is bound */
    uint64_t bar_bytes[RUNNER_PCI_BARS]; /* 0 = no memory BAR */
    uint64_t bar_starts[RUNNER_PCI_BARS];
    uint16_t command; /* its command register */
};

typedef SWL_ARRAY(struct runner_pci_device) runner_pci_devices;

struct runner_pci_path {
    char text[PATH_MAX];
};

/*
 * The devices that `which` names, by address or as VENDOR:DEVICE, or with NULL all of them, in the
 * order of their addresses. The caller frees `items`, after a failure too.
 */
int runner_pci_find(const char *which, runner_pci_devices *devices, struct swl_error *error);

/* The three parts, joined, under the root of sysfs. */
struct runner_pci_path runner_pci_sysfs_path(const char *folder, const char *address,
                                             const char *file);

/* The file through which a BAR is mapped. */
struct runner_pci_path runner_pci_bar_path(const struct runner_pci_device *device, unsigned bar);

/* The largest memory BAR, where a region is looked for unless the user names another. */
unsigned runner_pci_default_bar(const struct runner_pci_device *device);

/* Fails with the cause and the fix, if it can be told without trying that the BAR will not map. */
int runner_pci_check(const struct runner_pci_device *device, unsigned bar, struct swl_error *error);

/* Fails likewise, for the errno with which opening or mapping that BAR failed. */
int runner_pci_explain(const struct runner_pci_device *device, unsigned bar, int cause,
                       struct swl_error *error);

#endif
