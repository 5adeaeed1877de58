#include "gpu/slot.h"

#include <string.h>

/* Half of what a stamp can hold, so that one from before the opening is never taken for a late one.
 */
#define MOST_AGE_TICKS ((1ull << (SWL_GPU_TICK_BITS - 1)) - 1)

_Static_assert(sizeof(struct swl_gpu_header) == 48, "the kernel stores it by offsets");
_Static_assert(offsetof(struct swl_gpu_header, block) == 16, "likewise");
_Static_assert(offsetof(struct swl_gpu_header, closed_ticks) == 32, "likewise");

bool swl_gpu_record_read(const void *bytes, uint64_t opened_ticks, struct swl_gpu_record *record)
{
    uint64_t words[2];
    memcpy(words, bytes, sizeof words);
    uint64_t stamp = words[0] - opened_ticks;
    *record = (struct swl_gpu_record){ (enum swl_gpu_kind)(stamp >> SWL_GPU_TICK_BITS & 15),
                                       (uint16_t)(stamp >> 48),
                                       stamp & ((1ull << SWL_GPU_TICK_BITS) - 1), words[1] };
    return words[0] && record->kind >= SWL_GPU_BEGIN && record->kind <= SWL_GPU_COUNTER &&
           record->age_ticks <= MOST_AGE_TICKS;
}

static bool read_nth(const struct swl_gpu_slot *slot, uint32_t n, struct swl_gpu_record *record)
{
    size_t at =
        slot->first + n < slot->capacity ? slot->first + n : slot->first + n - slot->capacity;
    return swl_gpu_record_read(slot->records + at * SWL_GPU_RECORD_BYTES, slot->begin_ticks,
                               record);
}

/* From what the close wrote. False if no collector could have written that. */
static bool count_records(struct swl_gpu_slot *slot, const struct swl_gpu_header *header)
{
    int64_t written = (int64_t)header->at + slot->capacity;
    bool wraps = header->mode == SWL_GPU_WRAPS;
    if (written < 0 || header->closed_ticks < header->opened_ticks ||
        (wraps ? header->at >= 0 : header->laps || header->at > SWL_GPU_MOST_DROPPED))
        return false;
    slot->count = header->laps ? slot->capacity : (uint32_t)SWL_MIN(written, slot->capacity);
    if (header->laps) {
        slot->first = (uint32_t)written;
        slot->lost_before = (uint64_t)(header->laps - 1) * slot->capacity + (uint64_t)written;
    } else if (header->at > 0) {
        slot->lost_after = (uint64_t)header->at;
        slot->uncounted = header->at == SWL_GPU_MOST_DROPPED;
    }
    return true;
}

/* All from the first record that is not within the slot's time on are lost. */
static void check_records(struct swl_gpu_slot *slot)
{
    struct swl_gpu_record record;
    uint64_t length_ticks = slot->end_ticks - slot->begin_ticks;
    uint32_t sound = 0;
    /* In a slot that has lasted longer, an age may have run into the name. */
    while (length_ticks <= MOST_AGE_TICKS && sound < slot->count &&
           read_nth(slot, sound, &record) && record.age_ticks <= length_ticks)
        sound++;
    slot->damaged = sound < slot->count;
    slot->lost_after += slot->count - sound;
    slot->count = sound;
}

/* With no count to go by, the records go on while their times do. */
static void find_records(struct swl_gpu_slot *slot)
{
    static const char blank[8];
    struct swl_gpu_record record;
    uint64_t age_ticks = 0;
    for (; slot->count < slot->capacity && read_nth(slot, slot->count, &record) &&
           record.age_ticks >= age_ticks;
         slot->count++)
        age_ticks = record.age_ticks;
    slot->end_ticks = slot->begin_ticks + age_ticks;
    slot->uncounted = slot->count == slot->capacity ||
                      memcmp(slot->records + (size_t)slot->count * SWL_GPU_RECORD_BYTES, blank,
                             sizeof blank) != 0;
}

enum swl_gpu_slot_state swl_gpu_slot_inspect(const char *buffer, const struct swl_gpu_shape *shape,
                                             size_t index, struct swl_gpu_slot *slot)
{
    struct swl_gpu_header header;
    const char *records = buffer + index * swl_gpu_slot_bytes(shape);
    memcpy(&header, records + (size_t)shape->records * SWL_GPU_RECORD_BYTES, sizeof header);
    if (!header.mode && !header.opened_ticks)
        return SWL_GPU_SLOT_UNUSED;
    *slot = (struct swl_gpu_slot){ .records = records,
                                   .capacity = shape->records,
                                   .sm = header.sm,
                                   .block = header.block,
                                   .group = (uint32_t)(index % shape->groups),
                                   .blocks = header.blocks,
                                   .groups = header.groups,
                                   .begin_ticks = header.opened_ticks,
                                   .end_ticks = header.closed_ticks,
                                   .closed = header.closed_ticks != 0 };
    if ((header.mode != SWL_GPU_DROPS && header.mode != SWL_GPU_WRAPS) ||
        header.opened_ticks > UINT64_MAX - MOST_AGE_TICKS ||
        header.block >> shape->shift != index / shape->groups || header.block >= header.blocks ||
        slot->group >= header.groups || header.groups > 1024 ||
        (slot->closed && !count_records(slot, &header)))
        return SWL_GPU_SLOT_CORRUPT;
    if (slot->closed)
        check_records(slot);
    else
        find_records(slot);
    return SWL_GPU_SLOT_USED;
}

struct playing {
    struct swl_stream *stream;
    uint32_t depth;    /* of the kernel's own open spans */
    uint32_t too_deep; /* open spans beyond the limit of nesting */
    uint64_t lost;     /* since the last kept marker */
    bool ok;
};

static void place_loss(struct playing *playing, uint64_t ticks)
{
    if (!playing->lost)
        return;
    struct swl_entry loss = { SWL_ENTRY_LOSS, .ticks = ticks,
                              .values = { playing->stream->header.lost + playing->lost } };
    playing->ok &= swl_stream_add(playing->stream, &loss);
    playing->lost = 0;
}

static void add(struct playing *playing, struct swl_entry entry)
{
    place_loss(playing, entry.ticks);
    playing->ok &= swl_stream_add(playing->stream, &entry);
}

/* An end whose begin was overwritten is lost with it, and must not close the block's span. */
static bool admit(struct playing *playing, enum swl_gpu_kind kind)
{
    bool begins = kind == SWL_GPU_BEGIN || kind == SWL_GPU_BEGIN_TASK, ends = kind == SWL_GPU_END;
    if (begins ? playing->depth + 1 == SWL_MAX_DEPTH : ends && playing->too_deep) {
        playing->too_deep = begins ? playing->too_deep + 1 : playing->too_deep - 1;
        return false;
    }
    if (ends && !playing->depth)
        return false;
    playing->depth = playing->depth + begins - ends;
    return true;
}

static void play_records(struct playing *playing, const struct swl_gpu_slot *slot,
                         struct swl_gpu_list list)
{
    static const enum swl_entry_kind kinds[] = { [SWL_GPU_BEGIN] = SWL_ENTRY_BEGIN,
                                                 [SWL_GPU_BEGIN_TASK] = SWL_ENTRY_BEGIN,
                                                 [SWL_GPU_END] = SWL_ENTRY_END,
                                                 [SWL_GPU_INSTANT] = SWL_ENTRY_INSTANT,
                                                 [SWL_GPU_COUNTER] = SWL_ENTRY_COUNTER };
    struct swl_gpu_record record, next;
    for (uint32_t n = 0; n < slot->count && read_nth(slot, n, &record); n++) {
        uint32_t name = swl_gpu_list_name(list, record.name);
        if (name == SWL_GPU_NAME_OFF)
            continue;
        if (!admit(playing, record.kind)) {
            playing->lost++;
            continue;
        }
        bool has_task = record.kind == SWL_GPU_BEGIN_TASK;
        struct swl_entry entry = { kinds[record.kind], (uint16_t)name, has_task,
                                   slot->begin_ticks + record.age_ticks,
                                   .task = has_task ? record.value : 0 };
        if (record.kind == SWL_GPU_COUNTER)
            entry.values[0] = record.value;
        /* A span with nothing inside packs into a third of the room. */
        if (entry.kind == SWL_ENTRY_BEGIN && n + 1 < slot->count && read_nth(slot, n + 1, &next) &&
            next.kind == SWL_GPU_END && next.name == record.name) {
            entry.kind = SWL_ENTRY_SPAN;
            entry.values[0] = slot->begin_ticks + next.age_ticks;
            playing->depth--;
            n++;
        }
        add(playing, entry);
    }
}

bool swl_gpu_slot_play(const struct swl_gpu_slot *slot, const struct swl_gpu_outer *outer,
                       struct swl_stream *stream)
{
    struct playing playing = { stream, .ok = true };
    add(&playing, (struct swl_entry){ SWL_ENTRY_BEGIN, outer->kernel_name, true, slot->begin_ticks,
                                      .task = outer->launch_id });
    add(&playing, (struct swl_entry){ SWL_ENTRY_ARG, outer->block_name,
                                      .values = { slot->block, outer->kernel_name } });
    playing.lost = slot->lost_before;
    play_records(&playing, slot, outer->list);
    playing.lost += slot->lost_after;
    /* The spans whose ends are unknown become partial. */
    if (playing.depth || !slot->closed)
        playing.ok &= swl_stream_add(
            stream, &(struct swl_entry){ SWL_ENTRY_CONTEXT, .values = { 0, slot->closed } });
    place_loss(&playing, slot->end_ticks);
    if (slot->closed)
        add(&playing,
            (struct swl_entry){ SWL_ENTRY_END, outer->kernel_name, .ticks = slot->end_ticks });
    if (slot->uncounted)
        stream->header.flags |= SWL_LANE_UNCOUNTED;
    return playing.ok;
}
