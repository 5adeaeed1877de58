/*
 * An overwriting lane, eager or batched, laps its reader at any moment. Whatever the reader keeps
 * is what the lane wrote at that position, and once the lane stands still it gets the newest.
 */
#define HEAD 0
#define RING 1
#define WORDS 7

#define RING_RECORDS 6
#define BLOCK_RECORDS 2
#define MARKERS 11

#include "memory.pml"

/* swl_cursors_oldest(): the lane may be writing anywhere in the head's block. */
#define reach(head, margin) (head - head % BLOCK_RECORDS + margin)
#define oldest(head, margin) \
    (reach(head, margin) > RING_RECORDS -> reach(head, margin) - RING_RECORDS : 0)

byte position;
bool batched, still;

/* swl_lane_publish() */
inline publish() {
    release(RECORDS_BEFORE_HEAD);
    store(HEAD, position)
}

/* A record holds its own position, counted from 1. */
active proctype lane() {
    if
    :: batched = true
    :: batched = false
    fi;
    do
    :: position < MARKERS ->
        if
        :: position % BLOCK_RECORDS == 0 -> /* turn_block() */
            publish();
            release(HEAD_BEFORE_OVERWRITING) /* enter_block() */
        :: else
        fi;
        store(RING + position % RING_RECORDS, position + 1);
        position++;
        if
        :: !batched -> publish()
        :: else
        fi
    :: break
    od;
    publish(); /* swl_lane_freeze() */
    land_all();
    still = true
}

/* swl_laps_catch_up(), a copy of one block, and swl_laps_trim() */
active proctype reader() {
    byte next, head, later, margin = BLOCK_RECORDS;
    bool was_still;
    if
    :: WITHOUT(UNPUBLISHED_BLOCK) -> margin = 0
    :: else
    fi;
    do
    :: was_still = still;
        runner_load(HEAD, head);
        next = (next < oldest(head, margin) -> oldest(head, margin) : next);
        if
        :: next < head ->
            copy(RING + next % RING_RECORDS, RING + (next % RING_RECORDS | 1));
            if
            :: WITHOUT(HEAD_AFTER_COPY) -> later = head
            :: else -> runner_load(HEAD, later)
            fi;
            atomic {
                assert(!was_still || next >= oldest(later, margin));
                do
                :: next < head && next >= oldest(later, margin) ->
                    assert(copied[RING + next % RING_RECORDS] == next + 1);
                    next++;
                    if
                    :: next % BLOCK_RECORDS == 0 -> break
                    :: else
                    fi
                :: else -> break
                od;
                head = 0;
                later = 0
            }
        :: else -> assert(!was_still || next == position)
        fi
    od
}
