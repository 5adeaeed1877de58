/*
 * Entries to bytes and back. Inline, because the drain and every reader spend their time here.
 *
 * An entry is an op byte, then a name and a task if the op says so, then its times and values.
 *   op:  7 short span   6..5 task mode   4 a name follows   3..0 kind, or a short span's widths
 */
#ifndef SWL_CAPTURE_PACK_H
#define SWL_CAPTURE_PACK_H

#include "base/hot.h"
#include "capture/entry.h"
#include "capture/varint.h"

#include <string.h>

/* The most that one entry takes. Packing and unpacking both need so much slack after the end. */
#define SWL_ENTRY_BYTES 64

#define SWL_OP_SHORT_SPAN 0x80u
#define SWL_OP_TASK_STEP 0x40u /* the task's step follows */
#define SWL_OP_TASK_SAME_STEP 0x20u
#define SWL_OP_NAME 0x10u

/* What the next entry is told relative to. Zeroed at a chunk's start. */
struct swl_packing {
    uint64_t ticks, task, task_step;
    uint16_t name;
};

/*
 * The steps of packing, for a loop that keeps the state its own way. Each returns the end of what
 * it wrote.
 */
SWL_HOT uint8_t *swl_pack_op(uint8_t *at, unsigned op, uint64_t name_step)
{
    if (!name_step) {
        *at = (uint8_t)op;
        return at + 1;
    }
    *at = (uint8_t)(op | SWL_OP_NAME);
    return swl_put_step(at + 1, name_step);
}

SWL_HOT uint8_t *swl_pack_task(struct swl_packing *state, uint8_t *at, uint8_t *op, uint64_t task,
                               bool is_short)
{
    uint64_t step = task - state->task;
    state->task = task;
    if (!SWL_RARELY(step != state->task_step)) {
        *op |= SWL_OP_TASK_SAME_STEP;
        return at;
    }
    *op |= SWL_OP_TASK_STEP;
    state->task_step = step;
    /* A scheduler deals tasks out in any order, and a wrong guess would cost a short span most. */
    return is_short ? swl_put_uneven(at, step) : swl_put_step(at, step);
}

SWL_HOT uint8_t *swl_pack_values(uint8_t *at, const struct swl_entry *entry)
{
    unsigned values = swl_entry_values(entry->kind);
    if (values > 0)
        at = swl_put_step(at, entry->values[0] - (entry->kind == SWL_ENTRY_LINK ? entry->task : 0));
    if (values > 1)
        at = swl_put_rise(at, entry->values[1]);
    return values > 2 ? swl_put_step(at, entry->values[2]) : at;
}

/* Each byte after the first adds `unit` to the op. Branches keep the end from waiting for data. */
SWL_HOT uint8_t *swl_pack_time(uint8_t *at, uint8_t *op, uint8_t unit, uint32_t ticks)
{
    memcpy(at, &ticks, sizeof ticks);
    if (!SWL_RARELY(ticks > 0xff))
        return at + 1;
    if (!SWL_RARELY(ticks > 0xffff)) {
        *op += unit;
        return at + 2;
    }
    unsigned more = 2 + (ticks > 0xffffff);
    *op += (uint8_t)(more * unit);
    return at + 1 + more;
}

/* These two end a short span. */
SWL_HOT uint8_t *swl_pack_gap(uint8_t *at, uint8_t *op, uint32_t ticks)
{
    return swl_pack_time(at, op, 1, ticks);
}

SWL_HOT uint8_t *swl_pack_length(uint8_t *at, uint8_t *op, uint32_t ticks)
{
    return swl_pack_time(at, op, 4, ticks);
}

SWL_HOT uint8_t *swl_pack_identity(struct swl_packing *state, uint8_t *at, unsigned op,
                                   uint16_t name, bool has_task, uint64_t task)
{
    uint8_t *next = swl_pack_op(at, op, (uint64_t)name - state->name);
    state->name = name;
    return has_task ? swl_pack_task(state, next, at, task, op == SWL_OP_SHORT_SPAN) : next;
}

/* The begin must come less than 2^32 ticks after state->ticks, and the end likewise after it. */
SWL_HOT uint8_t *swl_pack_short_span(struct swl_packing *state, uint8_t *at, uint16_t name,
                                     bool has_task, uint64_t task, uint32_t gap, uint32_t length)
{
    state->ticks += (uint64_t)gap + length;
    uint8_t *times = swl_pack_identity(state, at, SWL_OP_SHORT_SPAN, name, has_task, task);
    return swl_pack_length(swl_pack_gap(times, at, gap), at, length);
}

/* Returns the end of what it wrote. */
SWL_HOT uint8_t *swl_pack(struct swl_packing *state, uint8_t *at, const struct swl_entry *entry)
{
    uint64_t gap = entry->ticks - state->ticks, length = entry->values[0] - entry->ticks;
    if (entry->kind == SWL_ENTRY_SPAN && (gap | length) <= UINT32_MAX)
        return swl_pack_short_span(state, at, entry->name, entry->has_task, entry->task,
                                   (uint32_t)gap, (uint32_t)length);
    bool named = entry->kind < SWL_ENTRY_CONTEXT || entry->kind == SWL_ENTRY_SPAN;
    at = swl_pack_identity(state, at, entry->kind, named ? entry->name : state->name,
                           entry->has_task, entry->task);
    if (swl_entry_is_stamped(entry->kind)) {
        at = swl_put_rise(at, gap);
        state->ticks = entry->ticks;
    }
    return swl_pack_values(at, entry);
}

/* The steps of unpacking, for a loop in which parts of the op are constants. */
SWL_HOT void swl_unpack_identity(struct swl_packing *state, struct swl_bytes *bytes, unsigned op,
                                 struct swl_entry *entry)
{
    if (op & SWL_OP_NAME)
        state->name = (uint16_t)(state->name + swl_take_step(bytes));
    entry->name = state->name;
    entry->has_task = op & (SWL_OP_TASK_STEP | SWL_OP_TASK_SAME_STEP);
    entry->task = 0;
    if (entry->has_task) {
        if (op & SWL_OP_TASK_STEP)
            state->task_step = swl_take_step(bytes);
        entry->task = state->task += state->task_step;
    }
}

SWL_HOT void swl_unpack_short_span(struct swl_packing *state, struct swl_bytes *bytes, unsigned op,
                                   struct swl_entry *entry)
{
    /* By the op's low bits, which are the gap's width and the length's. */
    static const struct {
        uint32_t gap_mask[16], length_mask[16], gap_bytes[16], bytes[16];
    } widths = {
#define SWL_BY_GAP(a, b, c, d) a, b, c, d, a, b, c, d, a, b, c, d, a, b, c, d
#define SWL_BY_LENGTH(a, b, c, d) a, a, a, a, b, b, b, b, c, c, c, c, d, d, d, d
        { SWL_BY_GAP(0xff, 0xffff, 0xffffff, 0xffffffff) },
        { SWL_BY_LENGTH(0xff, 0xffff, 0xffffff, 0xffffffff) },
        { SWL_BY_GAP(1, 2, 3, 4) },
        { 2, 3, 4, 5, 3, 4, 5, 6, 4, 5, 6, 7, 5, 6, 7, 8 },
    };
    const uint8_t *at = bytes->at + bytes->skipped;
    uint32_t gap, length;
    memcpy(&gap, at, 4);
    memcpy(&length, at + widths.gap_bytes[op & 15], 4);
    entry->kind = SWL_ENTRY_SPAN;
    entry->ticks = state->ticks + (gap & widths.gap_mask[op & 15]);
    entry->values[0] = state->ticks = entry->ticks + (length & widths.length_mask[op & 15]);
    bytes->at += widths.bytes[op & 15];
}

SWL_HOT void swl_unpack_rest(struct swl_packing *state, struct swl_bytes *bytes,
                             enum swl_entry_kind kind, struct swl_entry *entry)
{
    unsigned values = swl_entry_values(kind);
    entry->kind = kind;
    if (swl_entry_is_stamped(kind))
        state->ticks += swl_take_rise(bytes);
    entry->ticks = state->ticks;
    entry->values[0] = values > 0 ? swl_take_step(bytes) : 0;
    entry->values[1] = values > 1 ? swl_take_rise(bytes) : 0;
    entry->values[2] = values > 2 ? swl_take_step(bytes) : 0;
    if (kind == SWL_ENTRY_LINK)
        entry->values[0] += entry->task;
}

/* Returns the end of what it read, or NULL for no entry. The caller checks it against its end. */
static inline const uint8_t *swl_unpack(struct swl_packing *state, const uint8_t *at,
                                        struct swl_entry *entry)
{
    struct swl_bytes bytes = { at, 1 };
    unsigned op = *at, kind = op & 15;
    swl_unpack_identity(state, &bytes, op, entry);
    if (op & SWL_OP_SHORT_SPAN)
        swl_unpack_short_span(state, &bytes, op, entry);
    else if (kind >= SWL_ENTRY_BEGIN && kind <= SWL_ENTRY_SPAN)
        swl_unpack_rest(state, &bytes, (enum swl_entry_kind)kind, entry);
    else
        return NULL;
    return bytes.at + bytes.skipped;
}

/* The packed entries of a chunk that are still to be read. */
struct swl_entries {
    struct swl_packing packing;
    const uint8_t *at, *end; /* short of `end` at the end, the entries were malformed */
};

static inline bool swl_entries_next(struct swl_entries *entries, struct swl_entry *entry)
{
    const uint8_t *next =
        entries->at < entries->end ? swl_unpack(&entries->packing, entries->at, entry) : NULL;
    if (!next || next > entries->end)
        return false;
    entries->at = next;
    return true;
}

#endif
