/* A runner that looks at memory after every change, and believes all that the protocol lets it. */
#include "cache/model.h"

#include <stdio.h>
#include <string.h>

#define COOKIE 0x600df00du

struct lane {
    uint32_t position; /* checked up to here */
    uint32_t context, ticks_high;
    uint32_t next, kept; /* next: the first emitted marker that may still arrive */
    struct swl_status_slot settled;
    uint8_t ring[MEMORY_BYTES / LANES]; /* the published bytes, as first seen */
};

static bool attached;
static struct swl_region_header header;
static struct lane lanes[LANES];

static void *at(uint32_t offset)
{
    return (char *)memory + offset;
}

static struct swl_runner_slot *own_slot(void)
{
    return at(header.host_offset);
}

static struct swl_filter_slot *filter_slot(void)
{
    return at(header.host_offset + swl_table_slot_at(&header, 0));
}

static struct swl_tail_slot *tail_slot(uint32_t lane)
{
    return at(header.host_offset + swl_lane_slot_at(&header, lane));
}

static const struct swl_table_slot *table_slot(void)
{
    return at(header.device_offset + swl_table_slot_at(&header, 0));
}

static const uint32_t *ring_at(uint32_t lane, uint32_t position)
{
    return at(header.rings_offset + lane * header.ring_bytes + position % header.ring_bytes);
}

const struct swl_device_slot *runner_device(void)
{
    expect(attached, "the region is not formatted in memory");
    return at(header.device_offset);
}

const struct swl_status_slot *runner_status(uint32_t lane)
{
    return at(header.device_offset + swl_lane_slot_at(&header, lane));
}

uint32_t runner_ping(void)
{
    return own_slot()->ping;
}

uint32_t runner_categories(void)
{
    return ~filter_slot()->categories_off;
}

uint32_t runner_kept(uint32_t lane)
{
    return lanes[lane].kept;
}

void runner_detach(void)
{
    attached = false;
}

static void attach(void)
{
    memcpy(&header, memory, sizeof header);
    expect(!memcmp(&header, &history.header, sizeof header), "the magic came before the header");
    for (uint32_t i = header.host_offset / 4; i < header.tables_offset / 4; i++)
        expect(!memory[i], "the magic came before the empty slots");
    for (uint32_t i = 0; i < LANES; i++) {
        memset(&lanes[i], 0, offsetof(struct lane, ring));
        emitted[i].count = emitted[i].lost_in_crashes = 0;
    }
    own_slot()->cookie[0] = COOKIE;
    history.formatting = false;
    attached = true;
}

static void check_device(void)
{
    const struct swl_device_slot *device = runner_device();
    expect(device->epoch < MAX_EPOCHS, "the epoch is wild");
    if (device->epoch && device->counter_epoch <= device->epoch)
        expect(device->counter_hz[0] == history.epochs[device->epoch].hz,
               "an epoch has another's rate");
}

static void check_table(void)
{
    const struct swl_table_slot *slot = table_slot();
    uint32_t epoch = slot->last_epoch;
    if (epoch && slot->first_epoch <= epoch)
        expect(epoch < MAX_EPOCHS && slot->used_bytes <= history.epochs[epoch].table_bytes &&
                   !memcmp(at(header.tables_offset), history.epochs[epoch].table, slot->used_bytes),
               "the table holds wrong names");
}

static bool has_name(uint32_t name)
{
    const char *entry = at(header.tables_offset), *end = entry + table_slot()->used_bytes;
    for (; entry < end; entry += strlen(entry + 1) + 2)
        if (!((uint8_t)*entry & SWL_ENTRY_CATEGORY) && name-- == 0)
            return true;
    return false;
}

static void check_status(uint32_t index)
{
    struct swl_status_slot status = *runner_status(index), *settled = &lanes[index].settled;
    const struct swl_lane_label *label = at(header.labels_offset + index * header.slot_bytes);
    char name[sizeof label->name];
    status.head = 0;
    if (status.sequence & 1)
        return;
    if (status.sequence == settled->sequence) {
        expect(!memcmp(&status, settled, sizeof status),
               "a status line changed under its sequence");
        return;
    }
    expect(status.sequence > settled->sequence, "a sequence went back");
    *settled = status;
    snprintf(name, sizeof name, "%059u", status.launch);
    expect(!memcmp(name, label->name, sizeof name), "a lane has another launch's label");
}

static void check_marker(uint32_t index, const uint32_t *record)
{
    struct lane *lane = &lanes[index];
    const struct lane_history *log = &emitted[index];
    uint64_t ticks = record[1] | (uint64_t)lane->ticks_high << 32;
    while (lane->next < log->count && log->markers[lane->next].ticks != ticks)
        lane->next++;
    expect(lane->next < log->count && log->markers[lane->next++].tag == record[0] &&
               (!SWL_TAG_VALUES(record[0]) || !memcmp(&record[2], &ticks, sizeof ticks)),
           "a marker arrived that was never written");
    expect(SWL_CONTEXT_EPOCH(lane->context) == runner_device()->epoch,
           "a marker belongs to another epoch");
    expect(table_slot()->last_epoch == runner_device()->epoch && has_name(SWL_TAG_NAME(record[0])),
           "a marker came before its name");
    lane->kept++;
}

/* Returns the record's length. */
static uint32_t check_record(uint32_t index)
{
    struct lane *lane = &lanes[index];
    const uint32_t *record = ring_at(index, lane->position);
    uint32_t kind = SWL_TAG_KIND(record[0]), used = lane->position % header.block_bytes;
    expect(used || kind == SWL_RECORD_CONTEXT, "a block starts without a context");
    if (kind == SWL_RECORD_PAD)
        return header.block_bytes - used;
    if (kind == SWL_RECORD_CONTEXT)
        lane->context = record[0], lane->ticks_high = record[1];
    else if (kind != SWL_RECORD_LOSS && kind != SWL_RECORD_WAIT)
        check_marker(index, record);
    return SWL_TAG_BYTES(record[0]);
}

/* A runner that reads this head after a copy keeps all that is less than a lap behind its block. */
static void check_lap(uint32_t index, uint32_t head)
{
    uint32_t behind = header.ring_bytes - header.block_bytes + head % header.block_bytes;
    for (uint32_t from = head < behind ? 0 : head - behind; from < head; from += header.block_bytes)
        expect(!memcmp(&lanes[index].ring[from % header.ring_bytes], ring_at(index, from),
                       head - from < header.block_bytes ? head - from : header.block_bytes),
               "a block was overwritten before the head said so");
}

static void check_ring(uint32_t index)
{
    struct lane *lane = &lanes[index];
    uint32_t head = runner_status(index)->head & ~SWL_HEAD_FLAGS;
    expect(head >= lane->position, "a head went back");
    expect(header.required_features || head - tail_slot(index)->tail <= header.ring_bytes,
           "a head overran the tail");
    while (lane->position < head) {
        uint32_t bytes = check_record(index);
        memcpy(&lane->ring[lane->position % header.ring_bytes], ring_at(index, lane->position),
               bytes);
        lane->position += bytes;
    }
    if (header.required_features)
        check_lap(index, head);
}

void runner_inspect(void)
{
    if (memory[0] != SWL_REGION_MAGIC) {
        expect(history.formatting, "a good region was formatted again");
        attached = false;
        return;
    }
    if (!attached)
        attach();
    expect(!memcmp(&header, memory, sizeof header) && own_slot()->cookie[0] == COOKIE,
           "the region was wiped under its magic");
    check_device();
    check_table();
    for (uint32_t i = 0; i < LANES; i++) {
        check_status(i);
        check_ring(i);
    }
}

/* A runner may copy a record at any time until it frees it. */
static void consume(uint32_t index)
{
    const struct lane *lane = &lanes[index];
    for (uint32_t *tail = &tail_slot(index)->tail; *tail < lane->position; *tail += 4)
        expect(header.required_features ||
                   !memcmp(&lane->ring[*tail % header.ring_bytes], ring_at(index, *tail), 4),
               "a published record changed");
}

void runner_serve(bool block)
{
    if (!attached)
        return;
    uint32_t epoch = runner_device()->epoch;
    for (uint32_t i = 0; i < LANES; i++)
        consume(i);
    own_slot()->ping++;
    own_slot()->patience_ticks = block ? UINT32_MAX - 1 : 0;
    /* The firmware's markers are all in category 0, which stays on. */
    if (epoch && table_slot()->last_epoch == epoch)
        *filter_slot() = (struct swl_filter_slot){ .categories_off = epoch << 1, .epoch = epoch };
}
