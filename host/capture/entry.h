/* What a marker chunk holds, once unpacked. */
#ifndef SWL_CAPTURE_ENTRY_H
#define SWL_CAPTURE_ENTRY_H

#include "base/hot.h"
#include "swl_record.h"

#include <stdbool.h>
#include <stdint.h>

/* After each kind: its values. The kinds up to SWL_ENTRY_LINK are one marker each. */
enum swl_entry_kind {
    SWL_ENTRY_BEGIN = 1,
    SWL_ENTRY_END,
    SWL_ENTRY_KEYED_BEGIN, /* the task is the key */
    SWL_ENTRY_KEYED_END,
    SWL_ENTRY_INSTANT,
    SWL_ENTRY_COUNTER, /* value */
    SWL_ENTRY_LINK,    /* target task, source lane, target lane; the task is the source's */
    SWL_ENTRY_ARG,     /* value, the owner's name */
    SWL_ENTRY_CONTEXT, /* table, depth: names are of this table, and so many spans are open.
                        A task is the launch's number */
    SWL_ENTRY_LOSS,    /* the lane's lost count: dropping began after the last stamp, ended here */
    SWL_ENTRY_WAIT,    /* the ticks at which this wait for room ended */
    SWL_ENTRY_WINDOW,  /* after_ns, by_ns: later stamps were made between these host times */
    SWL_ENTRY_GAP,     /* bytes of corrupt ring skipped; no open span is continued */
    SWL_ENTRY_SPAN,    /* end ticks: a begin and its end with nothing between. Two markers */
};

struct swl_entry {
    enum swl_entry_kind kind;
    uint16_t name; /* in the context's table; meaningless from SWL_ENTRY_CONTEXT to _GAP */
    bool has_task;
    uint64_t ticks; /* raw. Arguments, contexts, windows and gaps have none of their own */
    uint64_t task;
    uint64_t values[3]; /* signed ones in two's complement */
};

SWL_HOT unsigned swl_entry_values(enum swl_entry_kind kind)
{
    static const uint8_t counts[16] = {
        [SWL_ENTRY_COUNTER] = 1, [SWL_ENTRY_LINK] = 3, [SWL_ENTRY_ARG] = 2,
        [SWL_ENTRY_CONTEXT] = 2, [SWL_ENTRY_LOSS] = 1, [SWL_ENTRY_WAIT] = 1,
        [SWL_ENTRY_WINDOW] = 2,  [SWL_ENTRY_GAP] = 1,  [SWL_ENTRY_SPAN] = 1,
    };
    return counts[kind & 15];
}

SWL_HOT bool swl_entry_is_stamped(enum swl_entry_kind kind)
{
    return kind != SWL_ENTRY_ARG && kind != SWL_ENTRY_CONTEXT && kind != SWL_ENTRY_WINDOW &&
           kind != SWL_ENTRY_GAP;
}

/* Whether it is a link that stands for a half of a shared span. */
SWL_HOT bool swl_entry_is_half(const struct swl_entry *entry)
{
    return entry->kind == SWL_ENTRY_LINK && entry->values[1] == SWL_SHARED_LANE;
}

#endif
