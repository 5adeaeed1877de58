/*
 * The region: the memory that a device and its runner share. docs/region.md is the specification.
 *
 *   header | host slots | device slots | lane labels | name tables | rings
 *
 * The two slot arrays are parallel: slot 0 is the whole device's, then comes one for each name
 * table, then one for each lane. A slot is at least a cache line, so no line has two writers.
 * Everything is little-endian and is published through aligned 32-bit words.
 */
#ifndef SWL_REGION_H
#define SWL_REGION_H

#include "swl_compiler.h"

#include <stddef.h>
#include <stdint.h>

/* Of the release, for #if: 10000 * major + 100 * minor + patch. Version 1.0 lacks it. */
#define SWL_VERSION_NUMBER 10100

#define SWL_REGION_MAGIC 0x4e4c5753u /* "SWLN" */
#define SWL_ABI_VERSION 1u

/* Required features. */
#define SWL_FEATURE_OVERWRITE 1u /* lanes never read the tail, and a full ring keeps the newest */
#define SWL_FEATURES SWL_FEATURE_OVERWRITE

#define SWL_MAX_LANES 16384u
#define SWL_MAX_TABLES 64u
#define SWL_MAX_TABLE_BYTES 0x2000000u
#define SWL_MAX_NAMES 65535u /* in one table; the id above them stands for every later name */
#define SWL_MAX_CATEGORIES 32u
#define SWL_MAX_DEPTH 500
#define SWL_MIN_RING_BYTES 512u
#define SWL_MAX_RING_BYTES 0x40000000u
#define SWL_MIN_BLOCK_BYTES 128u
#define SWL_MAX_BLOCK_BYTES 0x10000u
#define SWL_MIN_LINE_BYTES 32u
#define SWL_MAX_LINE_BYTES 256u

/* Writer: whoever formats the region, magic last. Constant from then on. */
struct swl_region_header {
    uint32_t magic;
    uint32_t abi_version;
    uint32_t required_features; /* a reader refuses a bit that it does not know */
    uint32_t optional_features; /* a reader ignores a bit that it does not know */
    uint32_t line_bytes;
    uint32_t slot_bytes; /* the stride of both slot arrays and of the labels */
    uint32_t lane_count;
    uint32_t ring_bytes;
    uint32_t block_bytes;
    uint32_t table_count;
    uint32_t table_bytes;
    uint32_t host_offset;
    uint32_t device_offset;
    uint32_t labels_offset;
    uint32_t tables_offset;
    uint32_t rings_offset;
};

/* Host slot 0. Writer: the runner. */
struct swl_runner_slot {
    uint32_t ping; /* changes at every drain: the mailbox and the heartbeat. 0 = no runner yet */
    uint32_t patience_ticks; /* wait for room until no ping has come for so long. 0 = drop */
    uint32_t cookie[2];      /* random; gone means that the memory was wiped */
};

/* Host slot of a table. Writer: the runner. */
struct swl_filter_slot {
    uint32_t categories_off; /* a bit for each category of the table */
    uint32_t epoch;          /* the runner has read the table of this epoch and set the bits */
};

/* Host slot of a lane. Writer: the runner. */
struct swl_tail_slot {
    uint32_t tail;             /* bytes consumed, modulo 2^32 */
    uint32_t lost_reported[2]; /* so that a later runner does not report the same loss again */
    uint32_t lost_args_reported;
};

#define SWL_COUNTER_PER_LANE 1u

/* Device slot 0. Writer: the core that starts the collector. */
struct swl_device_slot {
    uint32_t epoch;          /* counts cold starts; 0 = none yet. Publishes the counter's fields */
    uint32_t finished_epoch; /* epoch once the device has finished; ~epoch once it is frozen */
    uint32_t counter_epoch;  /* the first epoch for which the counter's fields hold */
    uint32_t counter_bits;
    uint32_t counter_step_ticks;
    uint32_t counter_flags; /* SWL_COUNTER_* */
    uint32_t counter_hz[2]; /* as declared; 0 = unknown */
    uint32_t untraced;      /* contexts of this epoch that found no free lane */
};

/*
 * Device slot of a table. Writer: the image that owns the table. The table itself is a run of
 * entries: one byte (a category's number, with SWL_ENTRY_CATEGORY if the entry names that
 * category), the text, and a zero byte. The other entries are names, numbered from 0.
 */
struct swl_table_slot {
    uint32_t first_epoch; /* the entries hold for the markers of first_epoch..last_epoch */
    uint32_t last_epoch;  /* 0 while the table is being rewritten */
    uint32_t used_bytes;
    uint32_t names;      /* ids handed out, stored or not */
    uint32_t categories; /* likewise */
    uint32_t missing;    /* entries that did not fit */
    uint32_t list_hash;  /* recognises the same image at its next launch */
};
#define SWL_ENTRY_CATEGORY 0x80u

#define SWL_HEAD_MORE 1u /* in head: markers beyond it may be unpublished */
#define SWL_HEAD_FLAGS 7u

#define SWL_STATE_OPEN 1u
#define SWL_STATE_DROPPING 2u /* there is loss that no record in the ring tells of yet */
#define SWL_STATE_BATCHED 4u
#define SWL_STATE_FRESH 8u /* no record in the ring tells of this launch yet */
#define SWL_STATE_FROZEN 16u
#define SWL_STATE_FAR \
    32u /* it has overwritten its way past 2^30 bytes, so its head may have wrapped */
#define SWL_STATE_DROPPED_SHIFT 8 /* above the flags: how many dropped begins are still open */

/* Device slot of a lane: its status line. Writer: the lane. */
struct swl_status_slot {
    uint32_t head;     /* bytes published, modulo 2^32. The one word outside the sequence */
    uint32_t sequence; /* odd while the words below change */
    uint32_t context;  /* epoch and table, as in a context record */
    uint32_t launch;   /* counts opens; 0 = never opened */
    uint32_t state;    /* SWL_STATE_* */
    uint32_t answered_ping;
    uint32_t answer_ticks[2]; /* read after answered_ping was seen */
    uint32_t lost[2];         /* markers dropped since the region was formatted */
    uint32_t lost_args;
    uint32_t dropped_tag; /* of the last dropped begin; 0 once it has ended */
    uint32_t dropped_ticks[2];
    uint32_t dropped_task[2];
};

enum swl_role {
    SWL_WORKER,
    SWL_SCHEDULER,
    SWL_INTERRUPT,
    SWL_TRANSFER,
    SWL_HOST_THREAD,
};

/* Beside a role: ties the lane to that core. A scheduler's is then for swl_scheduler.h alone. */
#define SWL_ON_CORE(core) (((core) + 1u) << SWL_ROLE_BITS)
#define SWL_ROLE_BITS 3
#define SWL_MAX_CORES 31u

/* Writer: the lane, while its sequence word is odd. */
struct swl_lane_label {
    uint32_t role;
    char name[60]; /* ends at a zero byte or at the field's end */
};

SWL_STATIC_ASSERT(sizeof(struct swl_region_header) == 64);
SWL_STATIC_ASSERT(offsetof(struct swl_region_header, line_bytes) == 16);
SWL_STATIC_ASSERT(offsetof(struct swl_region_header, host_offset) == 44);
SWL_STATIC_ASSERT(sizeof(struct swl_runner_slot) == 16);
SWL_STATIC_ASSERT(sizeof(struct swl_filter_slot) == 8);
SWL_STATIC_ASSERT(sizeof(struct swl_tail_slot) == 16);
SWL_STATIC_ASSERT(sizeof(struct swl_device_slot) == 36);
SWL_STATIC_ASSERT(offsetof(struct swl_device_slot, counter_hz) == 24);
SWL_STATIC_ASSERT(sizeof(struct swl_table_slot) == 28);
SWL_STATIC_ASSERT(sizeof(struct swl_status_slot) == 64);
SWL_STATIC_ASSERT(offsetof(struct swl_status_slot, answered_ping) == 20);
SWL_STATIC_ASSERT(offsetof(struct swl_status_slot, lost) == 32);
SWL_STATIC_ASSERT(sizeof(struct swl_lane_label) == 64);

/* Where a table's or a lane's slot lies within either array. */
SWL_SHARED_INLINE uint32_t swl_table_slot_at(const struct swl_region_header *header, uint32_t table)
{
    return (1 + table) * header->slot_bytes;
}

SWL_SHARED_INLINE uint32_t swl_lane_slot_at(const struct swl_region_header *header, uint32_t lane)
{
    return swl_table_slot_at(header, header->table_count + lane);
}

#endif
