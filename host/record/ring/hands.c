/*
 * Several threads on one device, while one cannot keep up. Each hand takes whole lanes, and only
 * while nothing happens to the device: what it leaves, the polling thread then drains as ever.
 */
#include "base/crew.h"
#include "record/source.h"

#include <stdlib.h>

#define BEHIND_PERMILLE 250 /* twice what the pace of the polls aims at */
#define BEHIND_NS 1000000000
/* What repays waking a thread: of ordinary memory, and of a bus. */
#define CACHED_SHARE_BYTES (128u << 10)
#define BUS_SHARE_BYTES (4u << 10)
#define COPY_STRIDE_WORDS ((size_t)SWL_COPY_BYTES / 4 + 31) /* no two share a line */

struct hand {
    struct swl_chore chore;
    struct swl_hands *all;
    int rc;
    struct swl_error error;
    uint32_t *copy;
};

struct swl_hands {
    struct swl_crew crew;
    uint32_t *copies;
    /* Of one round. */
    struct swl_source_state *source;
    uint64_t full_bytes; /* the part's size at which the round ends, or 0 */
    size_t next;         /* among the lanes that are due */
    bool stopped;
    struct hand each[];
};

static uint32_t backlog_bytes(const struct swl_source_state *source, size_t due)
{
    const struct swl_source_lane *lane = &source->lanes.items[source->due.items[due]];
    return SWL_MIN(swl_source_head(lane) - lane->decoder.position, source->geometry.ring_bytes);
}

/* As many as have a lane and a worthwhile share each. */
static size_t useful_hands(const struct swl_source_state *source, uint32_t *most_bytes)
{
    uint64_t bytes = 0, share = source->transport->cached ? CACHED_SHARE_BYTES : BUS_SHARE_BYTES;
    size_t lanes = 0;
    *most_bytes = 0;
    for (size_t i = 0; i < source->due.count; i++) {
        uint32_t own = backlog_bytes(source, i);
        *most_bytes = SWL_MAX(*most_bytes, own);
        bytes += own;
        lanes += own > 0;
    }
    return SWL_MIN(SWL_MIN(lanes, bytes / share), source->session->threads);
}

/* The job may want the other cores, so they are left alone until a ring has filled too far. */
size_t swl_hands_wanted(struct swl_source_state *source)
{
    uint32_t most_bytes;
    if (source->session->threads < 2 || !source->transport->concurrent)
        return 0;
    size_t count = useful_hands(source, &most_bytes);
    if (most_bytes * UINT64_C(1000) / source->geometry.ring_bytes >= BEHIND_PERMILLE)
        source->behind_until.ns = source->seen_by.ns + BEHIND_NS;
    return count > 1 && source->seen_by.ns < source->behind_until.ns ? count : 0;
}

static bool is_part_full(const struct swl_hands *hands)
{
    return hands->full_bytes &&
           swl_writer_bytes(swl_source_writer(hands->source)) >= hands->full_bytes;
}

/* False if the round must stop. */
static bool take_piece(struct hand *hand, uint32_t index)
{
    struct swl_source_state *source = hand->all->source;
    struct swl_piece piece = { .words = hand->copy };
    if (swl_piece_copy(source, index, &piece) || !swl_follow_is_steady(source))
        return false;
    uint32_t next = source->lanes.items[index].decoder.position + piece.bytes;
    hand->rc =
        swl_piece_take(source, index, piece, swl_piece_ahead(source, index, next), &hand->error);
    return hand->rc == 0 && !is_part_full(hand->all);
}

static void work(struct swl_chore *chore)
{
    struct hand *hand = (struct hand *)chore;
    struct swl_hands *all = hand->all;
    const struct swl_source_state *source = all->source;
    for (size_t due;
         (due = __atomic_fetch_add(&all->next, 1, __ATOMIC_RELAXED)) < source->due.count;) {
        uint32_t index = source->due.items[due];
        while (source->lanes.items[index].found == SWL_FOUND_RECORDS &&
               backlog_bytes(source, due)) {
            if (__atomic_load_n(&all->stopped, __ATOMIC_RELAXED) || !take_piece(hand, index)) {
                __atomic_store_n(&all->stopped, true, __ATOMIC_RELAXED);
                return;
            }
        }
    }
}

static int rest(struct swl_chore *chore, int status)
{
    (void)chore;
    return status;
}

static struct swl_hands *hire(size_t count)
{
    struct swl_hands *hands = calloc(1, sizeof *hands + count * sizeof *hands->each);
    if (!hands || !(hands->copies = calloc(count, COPY_STRIDE_WORDS * sizeof *hands->copies))) {
        free(hands);
        return NULL;
    }
    swl_crew_start(&hands->crew, count);
    for (size_t i = 0; i < count; i++)
        hands->each[i] = (struct hand){ { work, .finish = rest },
                                        hands,
                                        .copy = hands->copies + i * COPY_STRIDE_WORDS };
    return hands;
}

/* Between two rounds the parts are tended, and chunks that are still small grow. */
static uint64_t full_bytes(const struct swl_session *session)
{
    if (session->parts.keep_bytes ||
        session->chunk_bytes > SWL_MIN(session->lane_bytes, SWL_CHUNK_BYTES))
        return swl_parts_due_bytes(&session->parts);
    return swl_writer_bytes(session->parts.writer) + 4 * session->chunk_bytes;
}

static int run_round(struct swl_hands *hands, struct swl_source_state *source, size_t count,
                     struct swl_error *error)
{
    hands->source = source;
    hands->full_bytes = full_bytes(source->session);
    hands->next = 0;
    hands->stopped = false;
    for (size_t i = 0; i < count; i++) {
        hands->each[i].rc = 0;
        swl_crew_add(&hands->crew, &hands->each[i].chore);
    }
    swl_crew_wait(&hands->crew);
    for (const struct hand *hand = hands->each; hand < hands->each + count; hand++) {
        if (hand->rc < 0)
            *error = hand->error;
        if (hand->rc)
            return hand->rc;
    }
    return 0;
}

int swl_hands_drain(struct swl_source_state *source, size_t count, struct swl_error *error)
{
    struct swl_session *session = source->session;
    uint32_t last_word;
    int rc = 0;
    if (!session->hands && !(session->hands = hire(session->threads)))
        return swl_fail_memory(error);
    /* A mapping grows only now, while no other thread uses it. */
    if (swl_source_read(source, swl_region_bytes(&source->geometry) - 4, &last_word, 4))
        return 0;
    for (bool again = true; rc == 0 && again;) {
        if ((rc = run_round(session->hands, source, count, error)))
            break;
        again = is_part_full(session->hands);
        swl_session_size_chunks(session);
        rc = swl_parts_tend(&session->parts, error);
    }
    return rc;
}

void swl_hands_close(struct swl_hands *hands)
{
    if (!hands)
        return;
    swl_crew_stop(&hands->crew);
    free(hands->copies);
    free(hands);
}
