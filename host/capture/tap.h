/* Lets somebody see what a writer is given, and keep it from the file. */
#ifndef SWL_CAPTURE_TAP_H
#define SWL_CAPTURE_TAP_H

#include "capture/format.h"
#include "capture/meta.h"

/* All that the callbacks get is borrowed. They must not use the writer. */
struct swl_tap {
    void (*record)(struct swl_tap *tap, struct swl_host_time now, json_t *record);
    void (*markers)(struct swl_tap *tap, struct swl_host_time now,
                    const struct swl_markers_header *header, const uint8_t *packed, size_t bytes);
    void (*facts)(struct swl_tap *tap, struct swl_host_time now,
                  const struct swl_facts_header *header, const struct swl_fact *facts);
    bool muted; /* markers and facts do not go to the file */
};

#endif
