/*
 * A capture's metadata records, and their JSON. Each swl_*_meta_json() returns a new object for
 * swl_writer_meta(), or NULL when memory is out. Strings may be any bytes; NULL leaves a field out.
 * A later record about the same thing replaces an earlier one, so repeating them is harmless.
 */
#ifndef SWL_CAPTURE_META_H
#define SWL_CAPTURE_META_H

#include "base/error.h"
#include "clock/time.h"

#include <jansson.h>

#define SWL_HOST_CLOCK_KIND "host_monotonic_raw_ns"
#define SWL_DEVICE_CLOCK_KIND "device_syscnt_cycles"
/* The instance of a trace that is stamped in Unix time. Its zero keeps such times within range. */
#define SWL_WALL_CLOCK "wall-clock"
#define SWL_WALL_CLOCK_ZERO_NS INT64_C(1500000000000000000)

/* A role beyond enum swl_role: the lane repeats what others do, and is no work. */
#define SWL_ANNOTATION 5

/* The first chunk of every file. */
struct swl_capture_meta {
    const char *id; /* random; the same in every part */
    uint32_t part;  /* from 0 */
    const char *run_id;
    int32_t rank, world_size; /* -1 = absent */
    const char *rank_source;  /* the option or variable that gave the rank */
    const char *host_name;
    const char *host_instance; /* SWL_BOOT_ID_PREFIX and the boot ID */
    int64_t time_namespace_offset_ns;
    json_t *labels;         /* an object of strings; borrowed */
    const char *categories; /* as --categories gave them */
    const char *producer;   /* "swimlane VERSION", or the tool whose file was imported */
    bool block;             /* lanes were told to wait for room */
    /* Under a launcher that restarts its workers; else NULL and zeros. */
    const char *agent; /* stands for its process on this node, which outlives the restarts */
    uint32_t attempt;  /* from 0 */
    uint32_t node, node_count;
    /* All its devices' ticks are nanoseconds of one clock, by another tool's word: no bound. */
    bool stated_times;
    const char *trigger; /* it is a window out of a longer recording, saved because of this */
};

struct swl_device_meta {
    uint32_t device;
    const char *name; /* as -d gave it */
    bool host_clock;  /* host spans: ticks are the host clock's nanoseconds, and need no facts */
};

enum swl_epoch_cause {
    SWL_EPOCH_FIRST,
    SWL_EPOCH_RESET, /* memory survived */
    SWL_EPOCH_WIPE,  /* it did not: whatever was undrained is gone, uncounted */
};

/* Whether an earlier runner drained the start of an epoch. */
enum swl_handover {
    SWL_HANDOVER_NONE,
    SWL_HANDOVER_CLEAN,  /* and completed its capture */
    SWL_HANDOVER_BROKEN, /* and did not: what it drained last is in no capture */
};

struct swl_epoch_meta {
    uint32_t device, epoch; /* epochs count from 0, in their order */
    const char *instance;   /* random. Where lanes have their own counters, theirs add "/LANE" */
    struct swl_counter_info counter;
    enum swl_epoch_cause cause;
    struct swl_host_time seen; /* when the runner first knew of it: earlier epochs were over */
    uint32_t untraced;         /* contexts that found no free lane */
    uint64_t untraced_blocks;  /* the same of a GPU, where it can pass 2^32 */
    bool of_gpu;               /* its lanes were made from kernels' slots, and have no rings */
    enum swl_handover handover;
};

/* What became of a lane's ring. A count of what it overwrote is a lower bound. */
struct swl_lane_history {
    uint64_t evicted; /* overwritten before anybody came to read them */
    bool lapped;      /* it overwrote markers that a runner had yet to copy: they are lost */
    bool frozen;      /* by swl_lane_freeze() */
};

struct swl_lane_meta {
    uint32_t device, lane;
    const char *name;
    uint32_t role; /* enum swl_role, or SWL_ANNOTATION */
    struct swl_lane_history history;
    /* It runs on that core. With SWL_ANNOTATION, its spans are the turns of the core's threads. */
    bool tied;
    uint32_t core;
};

struct swl_name_meta {
    const char *text;
    uint32_t category;
};

/* A run of one table's names. They hold for the markers of first_epoch..last_epoch alone. */
struct swl_names_meta {
    uint32_t device, table, first_epoch, last_epoch;
    uint32_t first_name, name_count;
    const struct swl_name_meta *names;
    uint32_t category_count; /* all of the table's so far */
    const char *const *categories;
    uint32_t missing; /* entries for which the table had no room */
};

/* The device finished, or can no longer be read. */
struct swl_device_end_meta {
    uint32_t device;
    bool vanished;
    const char *detail;
};

#define SWL_END_DUMP "dump" /* the reason of a capture that was read from one */

/* For swl_writer_end(). */
struct swl_end_meta {
    const char *reason; /* "finished", "job", "duration", "signal", "vanished", "stopped", ... */
    int job_status;     /* as a shell gives it; -1 = no job, or it was still running */
    uint64_t kept, lost;
    bool exact;
};

enum swl_meta_kind {
    SWL_META_CAPTURE,
    SWL_META_DEVICE,
    SWL_META_EPOCH,
    SWL_META_LANE,
    SWL_META_NAMES,
    SWL_META_CLOCKS,
    SWL_META_DEVICE_END,
    SWL_META_END,
    SWL_META_DAMAGE, /* what was unreadable in the capture that this one was made from */
    SWL_META_NOTE,   /* what an importer had to say */
    SWL_META_UNKNOWN,
};

struct swl_meta {
    enum swl_meta_kind kind;
    union {
        struct swl_capture_meta capture;
        struct swl_device_meta device;
        struct swl_epoch_meta epoch;
        struct swl_lane_meta lane;
        struct swl_names_meta names; /* with counts, but no lists: see swl_meta_name() */
        struct swl_clocks_meta clocks;
        struct swl_device_end_meta device_end;
        struct swl_end_meta end;
        const char *text; /* of damage or a note */
    };
};

/* Checks all of a record. For `pool`, see swl_fields_read(). */
int swl_meta_parse(const json_t *record, json_t *pool, struct swl_meta *meta,
                   struct swl_error *error);

/* From a record of names that has been parsed, and borrowed from it. The category may be NULL. */
struct swl_name_meta swl_meta_name(const json_t *record, uint32_t index);
const char *swl_meta_category(const json_t *record, uint32_t index);

json_t *swl_text_meta_json(enum swl_meta_kind kind, const char *text);
json_t *swl_capture_meta_json(const struct swl_capture_meta *meta);
json_t *swl_device_meta_json(const struct swl_device_meta *meta);
json_t *swl_epoch_meta_json(const struct swl_epoch_meta *meta);
json_t *swl_lane_meta_json(const struct swl_lane_meta *meta);
json_t *swl_names_meta_json(const struct swl_names_meta *meta);
json_t *swl_clocks_meta_json(const struct swl_clocks_meta *meta);
json_t *swl_device_end_meta_json(const struct swl_device_end_meta *meta);
json_t *swl_end_meta_json(const struct swl_end_meta *meta);

#endif
