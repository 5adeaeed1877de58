/* Finds, in chunks as they are written, the spans and instants that a trigger names. */
#ifndef SWL_TRIGGER_LOOKOUT_H
#define SWL_TRIGGER_LOOKOUT_H

#include "base/array.h"
#include "base/map.h"
#include "capture/format.h"
#include "capture/meta.h"
#include "spans/pairing.h"

struct swl_condition {
    char *glob;
    int64_t above_ns; /* a span that lasts longer; -1 = an instant */
    bool named;       /* some table has a name that matches */
};

struct swl_sighting {
    const char *name; /* lasts as long as the lookout */
    uint32_t device, lane;
    int64_t length_ns;       /* -1 for an instant */
    struct swl_host_time at; /* about when it ended */
};

struct swl_lookout_counter {
    uint32_t epoch;
    bool declared;
    double ticks_per_ns; /* 0 = unknown */
    uint64_t mask;
    bool has_first;
    struct swl_fact first;
    struct swl_facts_header first_of;
};

struct swl_lookout_name {
    char *text;
    int64_t above_ns; /* INT64_MAX = no span */
    bool instant;
};

/* Zeroed but for the first two members, it is ready. */
struct swl_lookout {
    struct swl_condition *conditions;
    size_t condition_count;
    bool blind; /* some counter's rate was unknown, so its spans could not be measured */

    struct swl_lookout_counter counters[SWL_MAX_DEVICES];
    SWL_ARRAY(struct swl_lookout_name) names; /* those that match */
    struct swl_map places;                    /* of those, by device and number */
    struct swl_pairing pairing;
};

/* False when memory is out. */
bool swl_lookout_read_record(struct swl_lookout *lookout, const json_t *record);
void swl_lookout_read_facts(struct swl_lookout *lookout, const struct swl_facts_header *header,
                            const struct swl_fact *facts);

/* Returns how many there are in the chunk, and describes the first. Zeros follow `packed`. */
uint64_t swl_lookout_search(struct swl_lookout *lookout, const struct swl_markers_header *header,
                            const uint8_t *packed, size_t bytes, struct swl_sighting *first);

void swl_lookout_free(struct swl_lookout *lookout);

#endif
