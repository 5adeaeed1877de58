/* All that a capture holds besides its markers, gathered from all its parts. */
#ifndef SWL_CAPTURE_CATALOG_H
#define SWL_CAPTURE_CATALOG_H

#include "base/array.h"
#include "base/elf.h"
#include "capture/meta.h"
#include "capture/reader.h"

struct swl_catalog_chunk {
    size_t part; /* an index into the parts that were given */
    uint64_t offset;
    struct swl_markers_header header;
};

/* Whatever a chunk mentions is listed, also if its own record is lost: then its name is NULL. */
struct swl_catalog_lane {
    struct swl_lane_meta meta;
    bool has_chunks;
    /* first.header.kept - first.header.markers of its markers came before what the parts hold. */
    struct swl_catalog_chunk first, last;
};

struct swl_catalog_counter {
    uint32_t counter;
    SWL_ARRAY(struct swl_fact) facts; /* as stored: roughly in order, and some repeated */
};

struct swl_catalog_epoch {
    struct swl_epoch_meta meta; /* its instance is never NULL */
    SWL_ARRAY(struct swl_catalog_counter) counters;
};

struct swl_catalog_device {
    struct swl_device_meta meta;
    bool ended;
    struct swl_device_end_meta end;
    SWL_ARRAY(struct swl_catalog_epoch) epochs;
    SWL_ARRAY(struct swl_catalog_lane) lanes;
    uint32_t missing_names; /* the most entries for which one of its tables had no room */
};

/* Read-only to its users. Devices, epochs, counters and lanes ascend, and may skip numbers. */
struct swl_catalog {
    struct swl_capture_meta meta; /* `part` is the oldest's. If its record is lost, id is NULL */
    bool complete;
    struct swl_end_meta end;
    struct swl_host_time last; /* the latest written_ns */
    bool has_clocks;
    struct swl_clocks_meta first_clocks, last_clocks;
    SWL_ARRAY(struct swl_catalog_device) devices;
    /*
     * Sentences, without the capture's name, on what is unreadable or missing; a cut at the very
     * end only leaves it incomplete. Damaged entries of a marker chunk show when it is loaded.
     */
    SWL_ARRAY(const char *) damage;
    SWL_ARRAY(const char *) notes; /* what an importer had to say; no reason for doubt */
};

struct swl_catalog_options {
    /* Follow the checkpoints, and hop only what comes after the last. Damage may go unseen. */
    bool quick;
    /*
     * May be NULL. Sees the marker chunks in their order: all, or if `quick` at least each lane's
     * first and last. A negative result ends the loading and is returned from it.
     */
    int (*markers)(void *context, size_t part, const struct swl_chunk *chunk);
    void *context;
};

/* The catalog holds no descriptor, and owns every string that it points to. */
int swl_catalog_open(const struct swl_part *parts, size_t part_count,
                     const struct swl_catalog_options *options, struct swl_catalog **out,
                     struct swl_error *error);

/* False if the name is unknown. `category` may be NULL even so. Both are valid UTF-8. */
bool swl_catalog_name(const struct swl_catalog *catalog, uint32_t device, uint32_t epoch,
                      uint32_t table, uint32_t name, const char **text, const char **category);

/* Names the functions that are named by their addresses. False when memory is out. */
bool swl_catalog_resolve(struct swl_catalog *catalog, const swl_symbols *symbols);

/* Frees the facts, once they have been solved. */
void swl_catalog_drop_facts(struct swl_catalog *catalog);

void swl_catalog_close(struct swl_catalog *catalog);

#endif
