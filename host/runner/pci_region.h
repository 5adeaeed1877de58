/* Reaches a region in a PCI device's BAR. */
#ifndef SWL_RUNNER_PCI_REGION_H
#define SWL_RUNNER_PCI_REGION_H

#include "runner/keys.h"
#include "transport/transport.h"

struct runner_pci_request {
    const char *name;
    const char *which; /* an address, or VENDOR:DEVICE */
    struct runner_keys keys;
    uint64_t layout_bytes; /* of the region that the runner is to format, or 0 */
    bool look_only;
};

int runner_pci_open_region(const struct runner_pci_request *request, struct swl_transport **out,
                           struct swl_error *error);

#endif
