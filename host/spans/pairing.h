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

/* A span that has begun. Its size is a power of two, which makes depths cheap. */
struct swl_open {
    struct swl_stamp begin;
    uint64_t task;
    struct swl_traits traits; /* as it will be if nothing goes wrong */
    uint32_t name;            /* its table << 16 | its number, or SWL_UNNAMED */
    SWL_ARRAY(struct swl_argument) arguments;
    const struct swl_label *label; /* a reader's */
    union {
        struct { /* of a nested span */
            /* A reader's: the time of those inside it, and the bits of it and all around it. */
            int64_t children_ns, same_category_ns, same_name_ns; /* the last if it `recurs` */
            uint64_t around;
            struct swl_traits inner; /* what any span just inside it starts with */
        };
        struct { /* of a keyed span */
            struct swl_open *next, *older, *newer;
            uint64_t lost; /* the lane's count at its begin */
        };
        uint64_t padding[6];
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
    uint32_t strays;    /* ends that came with nothing open */
    bool misnamed;      /* an end has come under another name than its begin */

    /* Nested spans stand above `root`, which is none. Those without a begin are the outermost. */
    struct swl_open *root, *top, *ceiling;

    /* Keyed spans, by hash and by age. The list of ages starts with `eldest`, which is none. */
    struct swl_open **buckets, *eldest, *newest, *spare;
    size_t keyed_count, keyed_room;
    unsigned bucket_shift;

    struct swl_open *recent; /* the instant or keyed begin that was the last marker */
    struct swl_open alone;   /* an instant, or an end without a begin */
};

/* The slow paths of what follows. The first two are false when memory is out. */
bool swl_pairing_make_depth(struct swl_pairing *pairing);
bool swl_pairing_make_keyed(struct swl_pairing *pairing, uint32_t name, uint64_t key);
struct swl_open *swl_pairing_end_oddly(struct swl_pairing *pairing, uint32_t name);
bool swl_pairing_argue_again(struct swl_pairing *pairing, struct swl_open *owner,
                             struct swl_argument argument);

/* Comes before any other step. False when memory is out. */
static inline bool swl_pairing_prepare(struct swl_pairing *pairing)
{
    return pairing->root || swl_pairing_make_depth(pairing);
}

static inline uint32_t swl_pairing_depth(const struct swl_pairing *pairing)
{
    return (uint32_t)(((uintptr_t)pairing->top - (uintptr_t)pairing->root) /
                      sizeof(struct swl_open));
}

/* The others follow by `newer`. */
static inline struct swl_open *swl_pairing_oldest(const struct swl_pairing *pairing)
{
    return pairing->eldest ? pairing->eldest->newer : NULL;
}

static inline void swl_doubt(struct swl_open *span, enum swl_span_state state)
{
    if (span->traits.state == SWL_SPAN_CLOSED || state < span->traits.state)
        span->traits.state = (uint8_t)state;
}

SWL_HOT struct swl_traits swl_whole(enum swl_span_kind kind, uint32_t depth)
{
    return SWL_TRAITS(.kind = (uint8_t)kind, .has_begin = true, .has_end = true,
                      .depth = (uint16_t)depth);
}

/* The stamp is left to the caller, here and in all that calls this. */
SWL_HOT struct swl_open *swl_open_start(struct swl_open *span, struct swl_traits traits,
                                        uint32_t name, const struct swl_entry *entry)
{
    span->task = entry->task;
    span->traits.word = traits.word | (entry->has_task ? SWL_TRAITS(.has_task = true).word : 0);
    span->name = name;
    span->arguments.count = 0;
    return span;
}

/* An instant, or half of a shared span. It stays until the next marker, for its arguments. */
SWL_HOT struct swl_open *swl_pairing_point(struct swl_pairing *pairing, enum swl_span_kind kind,
                                           const struct swl_entry *entry)
{
    return pairing->recent =
               swl_open_start(&pairing->alone, swl_whole(kind, swl_pairing_depth(pairing)),
                              pairing->table_bits | entry->name, entry);
}

/* A marker that neither opens nor closes anything: a counter, a link, or a whole span. */
SWL_HOT void swl_pairing_pass(struct swl_pairing *pairing)
{
    pairing->recent = NULL;
}

/* `top` is below `ceiling`. */
SWL_HOT struct swl_open *swl_pairing_push(struct swl_pairing *pairing,
                                          const struct swl_entry *entry)
{
    struct swl_open *span = ++pairing->top;
    swl_pairing_pass(pairing);
    return swl_open_start(span, span[-1].inner, pairing->table_bits | entry->name, entry);
}

/* This and swl_pairing_begin_keyed() return NULL when memory is out. */
SWL_HOT struct swl_open *swl_pairing_begin(struct swl_pairing *pairing,
                                           const struct swl_entry *entry)
{
    if (SWL_RARELY(pairing->top == pairing->ceiling) && !swl_pairing_make_depth(pairing))
        return NULL;
    return swl_pairing_push(pairing, entry);
}

/* Whether an end of that number closes the innermost span, and nothing is odd about it. */
SWL_HOT bool swl_pairing_matches(const struct swl_pairing *pairing, uint16_t number)
{
    return pairing->top->name == (pairing->table_bits | number);
}

/* The same, of the innermost span if it began under the current table. */
SWL_HOT bool swl_open_has_number(const struct swl_open *span, uint16_t number)
{
    return (uint16_t)span->name == number;
}

SWL_HOT struct swl_open *swl_pairing_pop(struct swl_pairing *pairing)
{
    swl_pairing_pass(pairing);
    return pairing->top--;
}

/* The span that an end returns lasts until the next step. It may have no begin, and no stamp. */
SWL_HOT struct swl_open *swl_pairing_end(struct swl_pairing *pairing, const struct swl_entry *entry)
{
    return SWL_RARELY(!swl_pairing_matches(pairing, entry->name))
               ? swl_pairing_end_oddly(pairing, pairing->table_bits | entry->name)
               : swl_pairing_pop(pairing);
}

/* The pointer to the open span with that name and key, or else to the NULL at its chain's end. */
SWL_HOT struct swl_open **swl_pairing_find(const struct swl_pairing *pairing, uint32_t name,
                                           uint64_t key)
{
    struct swl_open **place =
        &pairing->buckets[(key + ((uint64_t)name << 32)) * 0x9e3779b97f4a7c15u >>
                          pairing->bucket_shift];
    while (*place && SWL_RARELY((*place)->task != key || (*place)->name != name))
        place = &(*place)->next;
    return place;
}

SWL_HOT struct swl_open *swl_pairing_remove(struct swl_pairing *pairing, struct swl_open **place)
{
    struct swl_open *span = *place, *older = span->older, *newer = span->newer;
    *place = span->next;
    older->newer = newer;
    if (newer)
        newer->older = older;
    else
        pairing->newest = older;
    span->next = pairing->spare;
    pairing->spare = span;
    pairing->keyed_count--;
    return span;
}

/* Where a keyed begin goes, or NULL if something stands in its way. */
SWL_HOT struct swl_open **swl_pairing_vacancy(const struct swl_pairing *pairing,
                                              const struct swl_entry *entry)
{
    if (SWL_RARELY(pairing->keyed_count >= pairing->keyed_room))
        return NULL;
    struct swl_open **place =
        swl_pairing_find(pairing, pairing->table_bits | entry->name, entry->task);
    return SWL_RARELY(*place) ? NULL : place;
}

SWL_HOT struct swl_open *swl_pairing_insert(struct swl_pairing *pairing, struct swl_open **vacancy,
                                            const struct swl_entry *entry)
{
    struct swl_open *span = *vacancy = pairing->spare, *older = pairing->newest;
    pairing->spare = span->next;
    span->next = span->newer = NULL;
    span->older = older;
    older->newer = pairing->newest = pairing->recent = span;
    span->lost = pairing->lost;
    pairing->keyed_count++;
    return swl_open_start(span, swl_whole(SWL_SPAN_KEYED, 0), pairing->table_bits | entry->name,
                          entry);
}

SWL_HOT struct swl_open *swl_pairing_begin_keyed(struct swl_pairing *pairing,
                                                 const struct swl_entry *entry)
{
    struct swl_open **vacancy;
    while (SWL_RARELY(!(vacancy = swl_pairing_vacancy(pairing, entry))))
        if (!swl_pairing_make_keyed(pairing, pairing->table_bits | entry->name, entry->task))
            return pairing->recent = NULL;
    return swl_pairing_insert(pairing, vacancy, entry);
}

/* Whether markers were lost since a keyed span began: its end and a new begin may be among them. */
static inline bool swl_pairing_saw_loss(const struct swl_pairing *pairing,
                                        const struct swl_open *span)
{
    return span->lost != pairing->lost;
}

static inline struct swl_open *swl_lacking_begin(struct swl_open *span)
{
    span->traits.has_begin = false;
    span->traits.state = SWL_SPAN_PARTIAL;
    return span;
}

/* The pointer to the open span that a keyed end closes, or NULL. */
SWL_HOT struct swl_open **swl_pairing_match_keyed(const struct swl_pairing *pairing,
                                                  const struct swl_entry *entry)
{
    if (SWL_RARELY(!pairing->keyed_count))
        return NULL;
    struct swl_open **place =
        swl_pairing_find(pairing, pairing->table_bits | entry->name, entry->task);
    return SWL_RARELY(!*place) ? NULL : place;
}

SWL_HOT struct swl_open *swl_pairing_end_keyed(struct swl_pairing *pairing,
                                               const struct swl_entry *entry)
{
    struct swl_open **place = swl_pairing_match_keyed(pairing, entry);
    swl_pairing_pass(pairing);
    if (!place)
        return swl_lacking_begin(swl_open_start(&pairing->alone, swl_whole(SWL_SPAN_KEYED, 0),
                                                pairing->table_bits | entry->name, entry));
    struct swl_open *span = swl_pairing_remove(pairing, place);
    if (SWL_RARELY(swl_pairing_saw_loss(pairing, span)))
        swl_doubt(span, SWL_SPAN_UNCERTAIN);
    return span;
}

/* Whether an argument with that owner belongs to the last marker. */
SWL_HOT bool swl_pairing_is_recent(const struct swl_pairing *pairing, uint64_t owner_number)
{
    return pairing->recent &&
           pairing->recent->name == (pairing->table_bits | (uint16_t)owner_number);
}

/* The span that an argument with that owner belongs to, or else `root`. */
SWL_HOT struct swl_open *swl_pairing_owner(const struct swl_pairing *pairing, uint64_t owner_number)
{
    uint32_t name = pairing->table_bits | (uint16_t)owner_number;
    struct swl_open *owner = pairing->top;
    if (swl_pairing_is_recent(pairing, owner_number))
        return pairing->recent;
    while (owner != pairing->root && owner->name != name)
        owner--;
    return owner;
}

/* Sets an argument, if the span has it already or has room for it. */
SWL_HOT bool swl_open_argue(struct swl_open *span, struct swl_argument argument)
{
    size_t count = span->arguments.count;
    struct swl_argument *items = span->arguments.items;
    for (size_t i = 0; SWL_RARELY(i < count); i++) {
        if (SWL_RARELY(items[i].number == argument.number)) {
            items[i].value = argument.value;
            return true;
        }
    }
    if (SWL_RARELY(count == span->arguments.capacity || count == SWL_MOST_ARGUMENTS))
        return false;
    span->arguments.count = count + 1;
    items[count] = argument;
    return true;
}

/* The commonest case of that. */
SWL_HOT bool swl_open_argue_first(struct swl_open *span, struct swl_argument argument)
{
    if (SWL_RARELY(span->arguments.count || !span->arguments.capacity))
        return false;
    span->arguments.items[0] = argument;
    span->arguments.count = 1;
    return true;
}

/* False if the owner has too many. */
SWL_HOT bool swl_pairing_argue(struct swl_pairing *pairing, struct swl_open *owner,
                               struct swl_argument argument)
{
    return swl_open_argue_first(owner, argument) || owner == pairing->root ||
           swl_pairing_argue_again(pairing, owner, argument);
}

/* Sets the table, ends the launch if the entry names another, and fits the depth. */
void swl_pairing_context(struct swl_pairing *pairing, const struct swl_entry *entry);

/* Gives up on nested spans, or adds ones whose begins were never seen, until so many are open. */
void swl_pairing_fit(struct swl_pairing *pairing, uint32_t depth);

/* Makes the outermost nested spans uncertain, so many of them. */
void swl_pairing_doubt_nested(struct swl_pairing *pairing, uint32_t count);

/*
 * A collector keeps room for the end of each span that it counts as open, and its count is short by
 * the strays. After a loss, this doubts the spans that had no room, and says whether there were
 * any.
 */
bool swl_pairing_doubt_uncounted(struct swl_pairing *pairing);

/* The lane has lost so many markers in all. */
static inline void swl_pairing_lose(struct swl_pairing *pairing, uint64_t lost)
{
    pairing->lost = SWL_MAX(pairing->lost, lost);
}

/* These two take a keyed span that is open. The first leaves it to the caller. */
void swl_pairing_take_out(struct swl_pairing *pairing, const struct swl_open *span);
void swl_pairing_give_up_keyed(struct swl_pairing *pairing, struct swl_open *span,
                               enum swl_reason reason);
void swl_pairing_give_up_all(struct swl_pairing *pairing);

/* Changes the limit on open keyed spans, which is at least 1. */
void swl_pairing_limit(struct swl_pairing *pairing, size_t most_keyed);

/* Drops all that is open without a word. It is then as good as new. */
void swl_pairing_free(struct swl_pairing *pairing);

#endif
