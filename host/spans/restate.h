/*
 * A lane's state as the carried entries that start a chunk, in this order:
 *   the lane's last finished span, if any, as a SPAN
 *   the keyed begins that are open and have seen loss; a LOSS with the count so far, if not 0;
 *   the other open keyed begins
 *   a CONTEXT with the depth of the spans whose begins were never seen; the open nested begins,
 *   with a GAP after the last of those that are uncertain
 *   an INSTANT, if one was the last marker, since its arguments may follow
 * Each begin is followed by its arguments so far, and comes after a CONTEXT for its table and a
 * WINDOW, where those differ from the one before. The first CONTEXT names the launch. The carried
 * entries leave the table and the window as they are for the first new entry.
 */
#ifndef SWL_SPANS_RESTATE_H
#define SWL_SPANS_RESTATE_H

#include "capture/pack.h"
#include "spans/pairing.h"

/* A span that has ended. It starts as struct swl_open does, so that one copy takes all that. */
struct swl_finished {
    struct swl_stamp begin;
    uint64_t task;
    struct swl_traits traits; /* with no begin, there is no such span */
    uint32_t name;
    uint64_t end_ticks;
    int64_t by_ns; /* of its end's window */
};

/* Start it zeroed but for `at`. */
struct swl_restatement {
    uint8_t *at;
    struct swl_packing packing;
    uint32_t entries;
    /* What they have stated so far. */
    bool has_context;
    uint32_t table, launch;
    struct swl_stamp window;
};

size_t swl_restate_most_bytes(const struct swl_pairing *pairing);

/* Packs the recorder's state. */
void swl_restate(struct swl_restatement *carried, const struct swl_pairing *pairing,
                 const struct swl_finished *last, struct swl_stamp window);

/*
 * The way back: takes a carried entry, but for an argument, into a machine that began empty.
 * Returns the span that it begins, if any.
 */
struct swl_open *swl_restore(struct swl_pairing *pairing, const struct swl_entry *entry);

#endif
