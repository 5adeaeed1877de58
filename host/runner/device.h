/* Turns what the user typed after -d into something that can be drained. */
#ifndef SWL_RUNNER_DEVICE_H
#define SWL_RUNNER_DEVICE_H

#include "record/recorder.h"

enum cli_device_kind {
    CLI_DEVICE_SHM,
    CLI_DEVICE_PCI,
    CLI_DEVICE_SIM,
    CLI_DEVICE_HOST,
};

struct cli_device {
    enum cli_device_kind kind;
    struct swl_transport *transport; /* whoever takes it over sets this to NULL */
    struct swl_source_options source;
    char *path;      /* shm: the file */
    uint64_t offset; /* shm, pci: of the region within it */
    struct swl_sim *sim;
    struct swl_host_region *host;
};

bool cli_device_is(const char *text, enum cli_device_kind kind);

/*
 * `text` has had its % forms expanded. With `look_only` nothing is created, locked or written, and
 * a missing file is an error. Close the device after a failure too.
 */
int cli_device_open(const char *text, bool look_only, struct cli_device *device,
                    struct swl_error *error);

/* Hands the transport to swl_recording_add(). */
int cli_device_add(struct cli_device *device, struct swl_recording *recording,
                   struct swl_error *error);

/* These two run and halt a simulator, and leave any other device alone. Start once attached. */
int cli_device_start(struct cli_device *device, struct swl_error *error);
int cli_device_stop(struct cli_device *device, struct swl_error *error);

/* Close the recording first. A zeroed device is harmless. */
void cli_device_close(struct cli_device *device);

#endif
