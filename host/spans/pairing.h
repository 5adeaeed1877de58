/*
 * The state machine that pairs one lane's begins and ends, and knows what is open. The recorder and
 * every reader drive this one. The common steps are inline and return the span that they concern;
 * a span that loses its end goes to `give_up` instead.
 */
#ifndef SWL_SPANS_PAIRING_H
#define SWL_SPANS_PAIRING_H

#include "base/hot.h"
#include "capture/entry.h"
#include "spans/batch.h"

#define SWL_MOST_ARGUMENTS 256u /* of one span */
#define SWL_UNNAMED UINT32_MAX

/* A span that has begun. */
struct swl_open {
    struct swl_stamp begin;
    uint64_t task;
    struct swl_traits traits; /* as it will be if nothing goes wrong */
    uint32_t name;            /* its table << 16 | its number, or SWL_UNNAMED */
    SWL_ARRAY(struct swl_argument) arguments;
    const struct swl_label *label; /* a reader's */
    union {
        struct { /* a reader's, of a nested span: the time of those inside it, and who is around */
            int64_t children_ns, same_name_ns, same_category_ns;
            uint64_t around;
        };
        struct { /* of a keyed span */
            struct swl_open *next, *older, *newer;
            uint64_t lost; /* the lane's count at its begin */
        };
    };
};

enum swl_reason {
    SWL_LEFT_OPEN,  /* its launch ended, or its end can no longer be told */
    SWL_KEY_REUSED, /* its key was begun again */
    SWL_TOO_MANY,   /* it was the oldest of too many keyed spans */
};

/* Zeroed but for the first three members, it is a lane with nothing open. */
struct swl_pairing {
    /* The span is no longer open by then. */
    void (*give_up)(struct swl_pairing *pairing, struct swl_open *span, enum swl_reason reason);
    /* May be NULL. Whether that other number stands for the span's name too. */
    bool (*is_alias)(struct swl_pairing *pairing, const struct swl_open *span, uint32_t name);
    size_t most_keyed;

    uint32_t table_bits; /* the current table << 16 */
    uint32_t launch;
    uint64_t lost;
    bool out_of_memory; /* nothing that it has yielded since is of use */
    bool misnamed;      /* an end has come under another name than its begin */

    /* Nested spans stand above `root`, which is none. Those without a begin are the outermost. */
    struct swl_open *root, *top, *ceiling;
    uint32_t depth;

    struct swl_open **buckets, *oldest, *newest, *spare;
    size_t keyed_count, keyed_room, bucket_mask;

    struct swl_open *recent; /* the instant or keyed begin that was the last marker */
    struct swl_open alone;   /* an instant, or an end without a begin */
};

/* The slow paths of what follows. The first two are false when memory is out. */
bool swl_pairing_make_depth(struct swl_pairing *pairing);
bool swl_pairing_make_keyed(struct swl_pairing *pairing, uint32_t name, uint64_t key);
struct swl_open *swl_pairing_end_oddly(struct swl_pairing *pairing, uint32_t name,
                                       struct swl_stamp at);
bool swl_pairing_argue_again(struct swl_pairing *pairing, struct swl_open *owner,
                             struct swl_argument argument);

static inline void swl_doubt(struct swl_open *span, enum swl_span_state state)
{
    if (span->traits.state == SWL_SPAN_CLOSED || state < span->traits.state)
        span->traits.state = (uint8_t)state;
}

SWL_HOT struct swl_open *swl_open_start(struct swl_open *span, enum swl_span_kind kind,
                                        uint32_t depth, uint32_t name,
                                        const struct swl_entry *entry, struct swl_stamp at)
{
    span->begin = at;
    span->task = entry->task;
    span->traits = (struct swl_traits){ .kind = (uint8_t)kind, .has_begin = true, .has_end = true };
    span->traits.has_task = entry->has_task;
    span->traits.depth = (uint16_t)depth;
    span->name = name;
    span->arguments.count = 0;
    return span;
}

/* An instant, or half of a shared span. It stays until the next marker, for its arguments. */
SWL_HOT struct swl_open *swl_pairing_point(struct swl_pairing *pairing, enum swl_span_kind kind,
                                           const struct swl_entry *entry, struct swl_stamp at)
{
    return pairing->recent = swl_open_start(&pairing->alone, kind, pairing->depth,
                                            pairing->table_bits | entry->name, entry, at);
}

/* A marker that neither opens nor closes anything: a counter, a link, or a whole span. */
SWL_HOT void swl_pairing_pass(struct swl_pairing *pairing)
{
    pairing->recent = NULL;
}

/* This and swl_pairing_begin_keyed() return NULL when memory is out. */
SWL_HOT struct swl_open *swl_pairing_begin(struct swl_pairing *pairing,
                                           const struct swl_entry *entry, struct swl_stamp at)
{
    swl_pairing_pass(pairing);
    if (SWL_RARELY(pairing->top == pairing->ceiling) && !swl_pairing_make_depth(pairing))
        return NULL;
    return swl_open_start(++pairing->top, SWL_SPAN_NESTED, pairing->depth++,
                          pairing->table_bits | entry->name, entry, at);
}

SWL_HOT struct swl_open *swl_pairing_pop(struct swl_pairing *pairing)
{
    pairing->depth--;
    return pairing->top--;
}

/* The span that an end returns lasts until the next step. Its parent is then `top`. */
SWL_HOT struct swl_open *swl_pairing_end(struct swl_pairing *pairing, const struct swl_entry *entry,
                                         struct swl_stamp at)
{
    uint32_t name = pairing->table_bits | entry->name;
    swl_pairing_pass(pairing);
    if (SWL_RARELY(!pairing->depth || pairing->top->name != name))
        return swl_pairing_end_oddly(pairing, name, at);
    return swl_pairing_pop(pairing);
}

/* The pointer to the open span with that name and key, or else to the NULL at its chain's end. */
SWL_HOT struct swl_open **swl_pairing_find(const struct swl_pairing *pairing, uint32_t name,
                                           uint64_t key)
{
    uint64_t hash = (key ^ key >> 32 ^ (uint64_t)name << 20) * 0x9e3779b97f4a7c15u >> 40;
    struct swl_open **place = &pairing->buckets[hash & pairing->bucket_mask];
    while (*place && ((*place)->task != key || (*place)->name != name))
        place = &(*place)->next;
    return place;
}

SWL_HOT struct swl_open *swl_pairing_remove(struct swl_pairing *pairing, struct swl_open **place)
{
    struct swl_open *span = *place;
    *place = span->next;
    *(span->older ? &span->older->newer : &pairing->oldest) = span->newer;
    *(span->newer ? &span->newer->older : &pairing->newest) = span->older;
    span->next = pairing->spare;
    pairing->spare = span;
    pairing->keyed_count--;
    return span;
}

SWL_HOT struct swl_open *swl_pairing_begin_keyed(struct swl_pairing *pairing,
                                                 const struct swl_entry *entry, struct swl_stamp at)
{
    uint32_t name = pairing->table_bits | entry->name;
    struct swl_open **place;
    while (SWL_RARELY(pairing->keyed_count >= pairing->keyed_room ||
                      *(place = swl_pairing_find(pairing, name, entry->task))))
        if (!swl_pairing_make_keyed(pairing, name, entry->task))
            return pairing->recent = NULL;
    struct swl_open *span = *place = pairing->spare;
    pairing->spare = span->next;
    span->next = span->newer = NULL;
    span->older = pairing->newest;
    *(span->older ? &span->older->newer : &pairing->oldest) = pairing->newest = span;
    span->lost = pairing->lost;
    pairing->keyed_count++;
    return pairing->recent = swl_open_start(span, SWL_SPAN_KEYED, 0, name, entry, at);
}

/* Whether markers were lost since a keyed span began: its end and a new begin may be among them. */
static inline bool swl_pairing_saw_loss(const struct swl_pairing *pairing,
                                        const struct swl_open *span)
{
    return span->lost != pairing->lost;
}

SWL_HOT struct swl_open *swl_pairing_end_keyed(struct swl_pairing *pairing,
                                               const struct swl_entry *entry, struct swl_stamp at)
{
    uint32_t name = pairing->table_bits | entry->name;
    struct swl_open **place, *span;
    swl_pairing_pass(pairing);
    if (SWL_RARELY(!pairing->keyed_count ||
                   !*(place = swl_pairing_find(pairing, name, entry->task)))) {
        span = swl_open_start(&pairing->alone, SWL_SPAN_KEYED, 0, name, entry, at);
        span->traits.has_begin = false;
        span->traits.state = SWL_SPAN_PARTIAL;
        return span;
    }
    span = swl_pairing_remove(pairing, place);
    if (SWL_RARELY(swl_pairing_saw_loss(pairing, span)))
        swl_doubt(span, SWL_SPAN_UNCERTAIN);
    return span;
}

/* Gives an argument to its owner, if that is open. False if the owner has too many. */
SWL_HOT bool swl_pairing_argue(struct swl_pairing *pairing, uint64_t owner_number,
                               struct swl_argument argument)
{
    uint32_t name = pairing->table_bits | (uint16_t)owner_number;
    struct swl_open *owner = pairing->recent;
    if (!owner || owner->name != name) {
        for (owner = pairing->top; owner != pairing->root && owner->name != name;)
            owner--;
        if (owner == pairing->root)
            return true;
    }
    if (owner->arguments.count || !owner->arguments.capacity)
        return swl_pairing_argue_again(pairing, owner, argument);
    owner->arguments.items[owner->arguments.count++] = argument;
    return true;
}

/* Sets the table, ends the launch if the entry names another, and fits the depth. */
void swl_pairing_context(struct swl_pairing *pairing, const struct swl_entry *entry);

/* Gives up on nested spans, or adds ones whose begins were never seen, until so many are open. */
void swl_pairing_fit(struct swl_pairing *pairing, uint32_t depth);

/* Makes the outermost nested spans uncertain, so many of them. */
void swl_pairing_doubt_nested(struct swl_pairing *pairing, uint32_t count);

/* The lane has lost so many markers in all. */
static inline void swl_pairing_lose(struct swl_pairing *pairing, uint64_t lost)
{
    pairing->lost = SWL_MAX(pairing->lost, lost);
}

void swl_pairing_give_up_keyed(struct swl_pairing *pairing, struct swl_open *span,
                               enum swl_reason reason);
void swl_pairing_give_up_all(struct swl_pairing *pairing);

/* Changes the limit on open keyed spans, which is at least 1. */
void swl_pairing_limit(struct swl_pairing *pairing, size_t most_keyed);

/* Drops all that is open without a word. It is then as good as new. */
void swl_pairing_free(struct swl_pairing *pairing);

#endif
