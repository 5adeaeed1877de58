/* Turns what the user typed after -d into something that can be drained. */
#ifndef SWL_RUNNER_DEVICE_H
#define SWL_RUNNER_DEVICE_H

#include "record/recorder.h"

enum runner_device_kind {
    RUNNER_DEVICE_SHM,
    RUNNER_DEVICE_PCI,
    RUNNER_DEVICE_GDB,
    RUNNER_DEVICE_SIM,
    RUNNER_DEVICE_HOST,
};

struct runner_device {
    enum runner_device_kind kind;
    struct swl_transport *transport; /* whoever takes it over sets this to NULL */
    struct swl_source_options source;
    char *path;      /* shm: the file */
    uint64_t offset; /* shm, pci: of the region within it */
    struct swl_sim *sim;
    struct swl_host_region *host;
};

bool runner_device_is(const char *text, enum runner_device_kind kind);

/* Whether opening it takes privileges. */
bool runner_device_is_hardware(const char *text);

/*
 * `text` has had its % forms expanded. With `look_only` nothing is created, locked or written, and
 * a missing file is an error. Close the device after a failure too.
 */
int runner_device_open(const char *text, bool look_only, struct runner_device *device,
                       struct swl_error *error);

/* Hands the transport to swl_recording_add(). */
int runner_device_add(struct runner_device *device, struct swl_recording *recording,
                      struct swl_error *error);

/* These two run and halt a simulator, and leave any other device alone. Start once attached. */
int runner_device_start(struct runner_device *device, bool selftest, struct swl_error *error);
int runner_device_stop(struct runner_device *device, struct swl_error *error);

/* Close the recording first. A zeroed device is harmless. */
void runner_device_close(struct runner_device *device);

#endif
