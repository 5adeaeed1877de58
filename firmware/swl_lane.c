/* A lane's slow path: blocks, room, loss, waiting, and the status line. */
#include "swl_slots.h"

/* An end, the context and loss records that may precede it, and the padding that they may force. */
#define END_RESERVE_BYTES 48u
/* The longest marker, a loss and a wait record, a context for each, and padding. */
#define MARKER_RESERVE_BYTES 128u
/* needs_only_a_block() counts on these. */
SWL_STATIC_ASSERT(END_RESERVE_BYTES <= 48 && MARKER_RESERVE_BYTES <= SWL_MIN_BLOCK_BYTES);

/* How much room an overwriting lane grants itself at a time: no ring is larger. */
#define FAR_BYTES SWL_MAX_RING_BYTES

/* A whole leaf takes the slow path as one marker of this kind, whose values are the leaf. */
#define LEAF_KIND 0u

#define SWL_APART SWL_PRIVATE __attribute__((noinline))

SWL_INLINE uint32_t *words_on(uint32_t *words, intptr_t bytes)
{
    return (uint32_t *)(void *)((char *)words + bytes);
}

SWL_INLINE int32_t depth_of(const struct swl_lane *lane)
{
    return (int16_t)lane->nesting;
}

SWL_INLINE uint32_t position_of(const struct swl_lane *lane)
{
    return swl_lane_position(lane, lane->cursor);
}

SWL_APART uint32_t left_in_block(const struct swl_lane *lane)
{
    return (0 - position_of(lane)) & (lane->region->block_bytes - 1);
}

/* Bytes that are free beyond those reserved for ends. Negative if the reserve is all there is. */
SWL_APART int32_t spare_bytes(const struct swl_lane *lane)
{
    uint32_t reserved = MARKER_RESERVE_BYTES + END_RESERVE_BYTES * (uint32_t)(depth_of(lane) + 1);
    return (int32_t)(lane->room_end - position_of(lane) - reserved);
}

/* What the head says while the fast path may write beyond it. */
SWL_INLINE uint32_t running_flags(const struct swl_lane *lane)
{
    return swl_lane_is_eager(lane) ? 0 : SWL_HEAD_MORE;
}

/* Before and after every change to the status line. Pairs with read_status() in the runner. */
SWL_INLINE void step_sequence(struct swl_status_slot *status)
{
    swl_port_write_back(status, sizeof *status);
    swl_port_release();
    swl_port_store(&status->sequence, status->sequence + 1);
    swl_port_write_back(&status->sequence, 4);
    swl_port_release();
}

SWL_PUBLIC __attribute__((noinline)) void swl_status_change(struct swl_status_slot *status,
                                                            uint32_t clear, uint32_t set)
{
    if (!(status->sequence & 1)) /* odd, if a fault came in the middle of a change */
        step_sequence(status);
    swl_port_store(&status->state, (status->state & ~clear) | set);
    step_sequence(status);
}

/* What is unpublished is always one stretch of the ring, and no longer than a block. */
SWL_INLINE void publish_head(struct swl_lane *lane, const uint32_t *end, uint32_t head)
{
    uint32_t bytes = (head & ~SWL_HEAD_FLAGS) - (lane->status->head & ~SWL_HEAD_FLAGS);
    swl_lane_publish(lane, end - bytes / 4, end, head);
}

SWL_INLINE void publish(struct swl_lane *lane, uint32_t flags)
{
    publish_head(lane, lane->cursor, position_of(lane) | flags);
}

SWL_INLINE const struct swl_runner_slot *visit_runner(const struct swl_lane *lane)
{
    const void *runner = swl_region_at(lane->region, lane->region->host_offset);
    swl_port_invalidate(runner, sizeof(struct swl_runner_slot));
    return (const struct swl_runner_slot *)runner;
}

/* Answers a new ping, or ends a change to the status line with an answer to the present one. */
SWL_APART void hear_runner(struct swl_lane *lane)
{
    const struct swl_runner_slot *runner = visit_runner(lane);
    struct swl_status_slot *status = lane->status;
    uint32_t ping = swl_port_load(&runner->ping);
    if (!(status->sequence & 1)) {
        if (ping == status->answered_ping)
            return;
        step_sequence(status);
    }
    struct swl_ticks ticks = swl_port_counter_ordered();
    swl_port_store(&status->answered_ping, ping);
    swl_store_halves(status->answer_ticks, ticks.low, ticks.high);
    step_sequence(status);
    lane->patience_ticks = swl_port_load(&runner->patience_ticks);
    lane->must_review = true;
}

/* Takes the runner's choice of categories, or shuts the fast path until no span is open. */
SWL_APART void review_categories(struct swl_lane *lane)
{
    if (!lane->must_review)
        return;
    uint32_t table = SWL_CONTEXT_TABLE(lane->status->context);
    uint32_t wanted = ~swl_port_load(&swl_filter_of(lane->region, table)->categories_off);
    if (depth_of(lane) <= 0 && !lane->dropped)
        lane->categories = wanted;
    if (lane->categories == wanted)
        lane->must_review = false;
    else if (lane->limit)
        lane->limit = lane->cursor - 1;
}

/* An overwriting lane always has room. It comes here often enough to tell before its head wraps. */
SWL_INLINE void take_room(struct swl_lane *lane)
{
    uint32_t position = position_of(lane);
    lane->room_end = position + FAR_BYTES;
    if (position >= FAR_BYTES)
        swl_status_change(lane->status, 0, SWL_STATE_FAR);
}

/* Returns whether the runner has yet to consume something. */
SWL_INLINE bool read_tail(struct swl_lane *lane)
{
    const struct swl_region_header *region = lane->region;
    const uint32_t *word =
        words_on(&lane->status->head, -(intptr_t)(region->device_offset - region->host_offset));
    swl_port_invalidate(word, 4);
    uint32_t tail = swl_port_load(word);
    /* The runner has copied what it frees. Pairs with swl_lanes_write_tail(). */
    swl_port_acquire();
    /* The tail's whole block stays: a runner that restarts needs the context at its start. */
    uint32_t kept_from = tail & ~(region->block_bytes - 1);
    if (position_of(lane) - kept_from <= region->ring_bytes)
        lane->room_end = kept_from + region->ring_bytes;
    return tail != position_of(lane);
}

/* The head lands before the block that it gives up is overwritten. Pairs with swl_laps_trim(). */
SWL_INLINE void enter_block(void)
{
    swl_port_release();
}

/* Pads the block, publishes it, and stands at the start of the next. */
SWL_INLINE void turn_block(struct swl_lane *lane, uint32_t left)
{
    uint32_t ring_bytes = lane->region->ring_bytes;
    if (left)
        *lane->cursor = SWL_TAG(SWL_RECORD_PAD, 0, 0);
    lane->cursor = words_on(lane->cursor, (intptr_t)left);
    publish(lane, running_flags(lane));
    if (lane->region->required_features)
        enter_block();
    if (!(position_of(lane) & (ring_bytes - 1))) {
        lane->cursor = words_on(lane->cursor, -(intptr_t)ring_bytes);
        lane->head_bias += ring_bytes;
    }
}

/* The depth is not negative here, and the mode's bits fall off the top. */
SWL_INLINE uint32_t context_of(const struct swl_lane *lane)
{
    return lane->status->context | lane->nesting << SWL_CONTEXT_DEPTH_SHIFT;
}

SWL_INLINE uint32_t *start_record(uint32_t *record, uint32_t tag, uint32_t word)
{
    swl_lane_store(record, tag, word, 0, 0);
    return record + 2;
}

SWL_INLINE void count_nesting(struct swl_lane *lane, uint32_t kind)
{
    /* Two bits for each kind, from the top: 1 for a begin and -1 for an end. */
    lane->nesting += (uint32_t)((int32_t)(0x1c000000u << 2 * kind) >> 30);
}

/* Appends one record, for which there is room. */
SWL_APART void put(struct swl_lane *lane, uint32_t tag, uint32_t ticks_high, uint32_t word,
                   const swl_ring_value *values)
{
    uint32_t left = left_in_block(lane);
    bool needs_context = (ticks_high != lane->ticks_high) | !lane->limit;
    if (SWL_TAG_BYTES(tag) + 8 * needs_context > left) {
        turn_block(lane, left);
        hear_runner(lane);
        needs_context = true;
    }
    uint32_t *at = lane->cursor;
    if (needs_context)
        at = start_record(at, context_of(lane), ticks_high);
    lane->ticks_high = ticks_high;
    *at++ = tag;
    *at++ = word;
    for (uint32_t *end = at + 2 * SWL_TAG_VALUES(tag); at != end; at += 2)
        *(volatile swl_ring_value *)(void *)at = *values++;
    lane->limit = lane->cursor = at;
    count_nesting(lane, SWL_TAG_KIND(tag));
}

SWL_INLINE void count_drop(struct swl_lane *lane, uint32_t tag, struct swl_ticks ticks,
                           const swl_ring_value *values)
{
    struct swl_status_slot *status = lane->status;
    uint32_t kind = SWL_TAG_KIND(tag), state = status->state | SWL_STATE_DROPPING;
    uint32_t markers = kind == LEAF_KIND ? 2 : 1, lost = status->lost[0] + markers;
    step_sequence(status);
    if (kind == SWL_RECORD_ARG)
        swl_port_store(&status->lost_args, status->lost_args + 1);
    else
        swl_store_halves(status->lost, lost, status->lost[1] + (lost < markers));
    if (kind == SWL_RECORD_BEGIN) {
        state += 1u << SWL_STATE_DROPPED_SHIFT;
        swl_port_store(&status->dropped_tag, tag);
        swl_store_halves(status->dropped_ticks, ticks.low, ticks.high);
        swl_store_halves(status->dropped_task, (uint32_t)*values, (uint32_t)(*values >> 32));
    } else if (kind == SWL_RECORD_END && state >> SWL_STATE_DROPPED_SHIFT) {
        state -= 1u << SWL_STATE_DROPPED_SHIFT;
        swl_port_store(&status->dropped_tag, 0);
    }
    swl_status_change(status, ~0u, state);
    lane->limit = NULL;
}

/* Waits for as long as the runner asks and lives, and moves `now` on meanwhile. */
SWL_INLINE bool find_room(struct swl_lane *lane, struct swl_ticks *now)
{
    /* The tail is read while there still is enough for the fast path to get a whole block. */
    while (spare_bytes(lane) < 8 * (int32_t)lane->region->block_bytes) {
        if (lane->region->required_features) {
            take_room(lane);
            break;
        }
        bool undrained = read_tail(lane);
        if (spare_bytes(lane) >= 0)
            break;
        publish(lane, 0);
        hear_runner(lane);
        if (!undrained || !lane->patience_ticks)
            return false;
        swl_port_relax();
        uint32_t before = now->low;
        *now = swl_port_counter();
        uint32_t passed = now->low > before ? now->low - before : 0; /* a wrap counts as none */
        lane->patience_ticks -= passed < lane->patience_ticks ? passed : lane->patience_ticks;
    }
    return true;
}

/* Decides a marker's fate, and remembers each begin's so that its end shares it. */
SWL_APART bool admit(struct swl_lane *lane, uint32_t kind, struct swl_ticks *now)
{
    uint32_t dropped = lane->dropped;
    if (kind == SWL_RECORD_END && lane->deep) {
        lane->deep--;
        return false;
    }
    if (kind == SWL_RECORD_END && (dropped || depth_of(lane))) {
        lane->dropped = dropped >> 1;
        return !(dropped & 1);
    }
    /* Its owner may be gone, and it has no time to give a loss record. */
    if (kind == SWL_RECORD_ARG && ((dropped & 1) || (lane->status->state & SWL_STATE_DROPPING)))
        return false;
    if (kind == SWL_RECORD_BEGIN && dropped >> 31) {
        lane->deep++;
        return false;
    }
    bool kept = (kind > SWL_RECORD_BEGIN || depth_of(lane) < SWL_MAX_DEPTH) && find_room(lane, now);
    if (kind == SWL_RECORD_BEGIN)
        lane->dropped = dropped << 1 | !kept;
    return kept;
}

/*
 * The fast path checks neither the reserve nor the depth, so it gets only as many bytes as would
 * be safe if all of them were begins.
 */
SWL_INLINE int32_t safe_bytes(const struct swl_lane *lane)
{
    int32_t by_room = spare_bytes(lane) >> 3, by_depth = 8 * (SWL_MAX_DEPTH - depth_of(lane));
    return by_room < by_depth ? by_room : by_depth;
}

SWL_INLINE const struct swl_leaf *leaf_of(const swl_ring_value *values)
{
    return (const struct swl_leaf *)(const void *)values;
}

/* Tells of a new launch, or of loss, before a marker that was stamped `first`. */
SWL_APART void put_news(struct swl_lane *lane, struct swl_ticks first)
{
    struct swl_status_slot *status = lane->status;
    if (!(status->state & (SWL_STATE_DROPPING | SWL_STATE_FRESH)))
        return;
    swl_ring_value lost = status->lost[0] | (uint64_t)status->lost[1] << 32;
    uint32_t name = status->state & SWL_STATE_FRESH ? SWL_LAUNCH_NAME(status->launch) : 0;
    put(lane, SWL_TAG(SWL_RECORD_LOSS, 1, name), first.high, first.low, &lost);
    swl_status_change(status, SWL_STATE_DROPPING | SWL_STATE_FRESH, 0);
}

/* A marker that waited for room happens `now`, after the wait. A leaf was over before it. */
SWL_INLINE void put_marker(struct swl_lane *lane, uint32_t tag, uint32_t word,
                           const swl_ring_value *values, struct swl_ticks came,
                           struct swl_ticks now)
{
    const struct swl_leaf *leaf = leaf_of(values);
    uint32_t kind = SWL_TAG_KIND(tag);
    put_news(lane, kind == LEAF_KIND ? leaf->began : came);
    if (kind == LEAF_KIND) {
        put(lane, leaf->tag, leaf->began.high, leaf->began.low, values);
        put(lane, tag | SWL_RECORD_END, came.high, came.low, values);
    }
    swl_ring_value until = now.low | (uint64_t)now.high << 32;
    if (now.low != came.low)
        put(lane, SWL_TAG(SWL_RECORD_WAIT, 1, 0), came.high, came.low, &until);
    if (kind != LEAF_KIND)
        put(lane, tag, now.high, kind == SWL_RECORD_ARG ? word : now.low, values);
}

/* Where size counts for more, there is no short way, and this is the whole slow path. */
#ifdef __OPTIMIZE_SIZE__
#define take_any_case swl_lane_slow
#define SWL_ANY_CASE SWL_PUBLIC __attribute__((noinline))
#else
#define SWL_ANY_CASE SWL_APART
#endif

SWL_ANY_CASE void take_any_case(struct swl_lane *lane, uint32_t tag, uint32_t ticks_high,
                                uint32_t word, const swl_ring_value *values)
{
    uint32_t kind = SWL_TAG_KIND(tag);
    struct swl_ticks came = { word, ticks_high };
#ifdef SWL_PORT_HOST_H
    if (!lane->region->ring_bytes && swl_port_host_adopt) {
        swl_port_host_adopt(lane, tag, word, values);
        return;
    }
    if (kind == LEAF_KIND) /* adoption stamps a marker anew, and a leaf must not grow */
        came = leaf_of(values)->ended;
#endif
    if (kind == SWL_RECORD_ARG || (SWL_PORT_MAY_TEAR && ticks_high != lane->ticks_high))
        came = swl_port_counter();
    if (depth_of(lane) < 0) /* more ends than begins have come */
        lane->nesting -= (uint32_t)depth_of(lane);

    struct swl_ticks now = came;
    bool kept = admit(lane, kind, &now);
    if (kept) {
        put_marker(lane, tag, word, values, came, now);
        int32_t left = (int32_t)left_in_block(lane), safe = safe_bytes(lane);
        lane->limit += lane->dropped || safe <= 0 ? -1 : (safe < left ? safe : left) >> 2;
    } else {
        count_drop(lane, tag, now, values);
    }
    /* A batched lane that was flushed has to say that it no longer is. */
    if (!kept || !(lane->status->head & SWL_HEAD_MORE))
        publish(lane, kept ? running_flags(lane) : 0);
    review_categories(lane);
}

SWL_PUBLIC void swl_leaf_slow(struct swl_leaf *leaf)
{
    struct swl_lane *lane = leaf->lane;
    struct swl_ticks ended = leaf->ended;
    uint32_t name = SWL_TAG_NAME(leaf->tag);
    /* No stamp may precede that of a marker inside it. An end with no name makes it uncertain. */
    if (leaf->cursor != lane->cursor) {
        leaf->began = ended;
        name = SWL_MAX_NAMES;
    }
    if (lane->status)
        take_any_case(lane, SWL_TAG(LEAF_KIND, 0, name), ended.high, ended.low, &leaf->task);
}

#ifdef __OPTIMIZE_SIZE__

SWL_PUBLIC uint32_t *swl_lane_turn(struct swl_lane *lane)
{
    (void)lane;
    return NULL;
}

#else

/* Whether the fast path's limit is the end of a block, after which there is ample room. */
SWL_INLINE bool needs_only_a_block(const struct swl_lane *lane)
{
    const struct swl_region_header *region = lane->region;
    uint32_t next = swl_lane_position(lane, lane->limit);
    uint32_t alignment = next ^ (next - 1); /* all bits up to its lowest */
    if (SWL_UNLIKELY(alignment < region->block_bytes) ||
        SWL_UNLIKELY(alignment >= region->ring_bytes))
        return false;
    /*
     * Were the next block all begins, the depth would be an eighth of this. The block and the
     * reserves would then take under 64 bytes a level.
     */
    uint32_t deepest = 8 * (uint32_t)(uint16_t)lane->nesting + region->block_bytes;
    if (SWL_UNLIKELY(deepest >= 8 * SWL_MAX_DEPTH) ||
        SWL_UNLIKELY((int32_t)(lane->room_end - next) < (int32_t)(8 * deepest)))
        return false;
    return !SWL_UNLIKELY(swl_port_load(&visit_runner(lane)->ping) != lane->status->answered_ping);
}

/* Goes on to that next block, and returns where its first marker belongs. */
SWL_INLINE uint32_t *take_block(struct swl_lane *lane, bool eager)
{
    uint32_t *block = lane->limit, context = context_of(lane);
    uint32_t head = swl_lane_position(lane, block) | (eager ? 0 : SWL_HEAD_MORE);
    lane->limit = words_on(block, (intptr_t)lane->region->block_bytes);
    if (SWL_UNLIKELY(lane->region->required_features)) {
        if (lane->cursor != block)
            *lane->cursor = SWL_TAG(SWL_RECORD_PAD, 0, 0);
        publish_head(lane, block, head);
        enter_block();
    } else {
        /* After a full block, the context covers it. An eager lane's goes out with the marker. */
        *lane->cursor = SWL_TAG(SWL_RECORD_PAD, 0, 0);
        if (!eager)
            publish_head(lane, block, head);
    }
    return start_record(block, context, lane->ticks_high);
}

SWL_INLINE void start_block_with_marker(struct swl_lane *lane, bool eager, uint32_t tag,
                                        uint32_t word, const swl_ring_value *values)
{
    uint32_t *at = start_record(take_block(lane, eager), tag, word);
    *(swl_ring_value *)(void *)at = *values; /* beyond a plain marker's end, and harmless there */
    lane->cursor = at + 2 * (SWL_TAG_VALUES(tag) & 1);
    count_nesting(lane, SWL_TAG_KIND(tag));
    if (eager)
        publish(lane, 0);
}

/* Nearly every call only finds its block used up. That case has a short way. */
SWL_PUBLIC void swl_lane_slow(struct swl_lane *lane, uint32_t tag, uint32_t ticks_high,
                              uint32_t word, const swl_ring_value *values)
{
    if (SWL_UNLIKELY(tag & SWL_TAG(0, 2, 0)) || SWL_UNLIKELY(ticks_high != lane->ticks_high) ||
        SWL_UNLIKELY((uintptr_t)lane->limit - (uintptr_t)lane->cursor >= 16) ||
        !needs_only_a_block(lane))
        take_any_case(lane, tag, ticks_high, word, values);
    else if (swl_lane_is_eager(lane))
        start_block_with_marker(lane, true, tag, word, values);
    else
        start_block_with_marker(lane, false, tag, word, values);
}

SWL_PUBLIC uint32_t *swl_lane_turn(struct swl_lane *lane)
{
    if (SWL_UNLIKELY(!lane->limit) || !needs_only_a_block(lane))
        return NULL;
    if (swl_lane_is_eager(lane))
        return take_block(lane, true);
    return take_block(lane, false);
}

#endif

SWL_PUBLIC __attribute__((noinline)) void swl_lane_poll(struct swl_lane *lane)
{
    if (!lane->status)
        return;
    hear_runner(lane);
    review_categories(lane);
}

SWL_PUBLIC __attribute__((noinline)) void swl_lane_flush(struct swl_lane *lane)
{
    if (!lane->status)
        return;
    publish(lane, 0);
    if (!swl_lane_is_eager(lane))
        lane->limit = NULL;
    swl_lane_poll(lane);
}

SWL_INLINE void write_label(struct swl_lane_label *label, uint32_t role, const char *name)
{
    swl_port_store(&label->role, role);
    for (uint32_t i = 0; i < sizeof label->name; i++) {
        char letter = (char)(name ? *name : 0);
        ((volatile char *)label->name)[i] = letter;
        name = letter ? name + 1 : name;
    }
    swl_port_write_back(label, sizeof *label);
}

/* Rebuilds the state from the region alone: the last launch may have run on another core. */
SWL_INLINE void resume(struct swl_lane *lane, uint32_t index)
{
    const struct swl_region_header *region = lane->region;
    char *ring =
        (char *)swl_region_at(region, region->rings_offset) + (uintptr_t)index * region->ring_bytes;
    swl_port_invalidate(lane->status, sizeof *lane->status);
    uint32_t head = lane->status->head & ~SWL_HEAD_FLAGS;
    /* At a lap's start the cursor stands at the ring's end, as after filling it. */
    lane->cursor = (uint32_t *)(void *)(ring + ((head - 1) & (region->ring_bytes - 1)) + 1);
    swl_port_invalidate(lane->cursor - 1, 4);
    lane->head_bias = head - (uint32_t)(uintptr_t)lane->cursor;
    lane->room_end = head;
    lane->ticks_high = lane->dropped = lane->deep = 0;
}

SWL_PUBLIC int swl_lane_open(struct swl_lane *lane, void *region, uint32_t index, uint32_t table,
                             uint32_t mode, const char *name)
{
    struct swl_region_header *header = (struct swl_region_header *)region;
    const struct swl_device_slot *device = swl_region_visit(region);
    swl_lane_shut(lane);
    if (!device || !device->epoch)
        return SWL_NO_REGION;
    if (swl_is_frozen(device))
        return SWL_FROZEN;
    if (index >= header->lane_count || table >= header->table_count)
        return SWL_OUT_OF_RANGE;

    struct swl_status_slot *status = (struct swl_status_slot *)swl_region_at(
        header, header->device_offset + swl_lane_slot_at(header, index));
    void *label = swl_region_at(header, header->labels_offset + index * header->slot_bytes);
    lane->region = header;
    lane->status = status;
    lane->nesting = mode & SWL_BATCHED ? SWL_NESTING_BATCHED : SWL_NESTING_EAGER;
    resume(lane, index);

    if (!(status->sequence & 1)) /* odd, if a crash came in the middle of a change */
        step_sequence(status);
    write_label((struct swl_lane_label *)label, mode & 0xff, name);
    swl_port_store(&status->context, SWL_CONTEXT(device->epoch, table));
    swl_port_store(&status->launch, status->launch + 1);
    swl_port_store(&status->state, (status->state & (SWL_STATE_DROPPING | SWL_STATE_FAR)) |
                                       SWL_STATE_OPEN | SWL_STATE_FRESH |
                                       (mode & SWL_BATCHED ? SWL_STATE_BATCHED : 0));
    swl_lane_flush(lane); /* its answer ends the change; the old one may be another epoch's */
    return SWL_OK;
}

SWL_PUBLIC void swl_lane_close(struct swl_lane *lane)
{
    swl_lane_flush(lane);
    if (lane->status)
        swl_status_change(lane->status, SWL_STATE_OPEN, 0);
    swl_lane_shut(lane);
}
