#include "spans/pairing.h"

#include "swl_region.h"

#include <stdlib.h>

#define MOST_DEPTH (2 * SWL_MAX_DEPTH) /* no collector nests so */

static bool fail(struct swl_pairing *pairing)
{
    pairing->out_of_memory = true;
    return false;
}

static void give_up_nested(struct swl_pairing *pairing, uint32_t depth)
{
    while (swl_pairing_depth(pairing) > depth)
        pairing->give_up(pairing, swl_pairing_pop(pairing), SWL_LEFT_OPEN);
}

bool swl_pairing_make_depth(struct swl_pairing *pairing)
{
    if (swl_pairing_depth(pairing) >= MOST_DEPTH) {
        give_up_nested(pairing, 0);
        return true;
    }
    size_t depth = swl_pairing_depth(pairing);
    size_t had = pairing->root ? depth + 1 : 0;
    size_t count = SWL_MIN(2 * had + 2, MOST_DEPTH + 1);
    struct swl_open *root = reallocarray(pairing->root, count, sizeof *root);
    if (!root)
        return fail(pairing);
    for (size_t i = had; i < count; i++)
        root[i] = (struct swl_open){ .name = SWL_UNNAMED,
                                     .inner = swl_whole(SWL_SPAN_NESTED, (uint32_t)i) };
    pairing->root = root;
    pairing->top = root + depth;
    pairing->ceiling = root + count - 1;
    return true;
}

void swl_pairing_doubt_nested(struct swl_pairing *pairing, uint32_t count)
{
    /* Doubt spreads outwards, so it can stop at a span that has it already. */
    for (; count && pairing->root[count].traits.state != SWL_SPAN_UNCERTAIN; count--)
        swl_doubt(&pairing->root[count], SWL_SPAN_UNCERTAIN);
}

bool swl_pairing_doubt_uncounted(struct swl_pairing *pairing)
{
    uint32_t count = swl_pairing_depth(pairing) <= pairing->strays ? swl_pairing_depth(pairing) : 0;
    swl_pairing_doubt_nested(pairing, count);
    return count;
}

struct swl_open *swl_pairing_end_oddly(struct swl_pairing *pairing, uint32_t name)
{
    struct swl_open *span = pairing->top;
    swl_pairing_pass(pairing);
    pairing->strays += span == pairing->root;
    if (span == pairing->root)
        return swl_lacking_begin(swl_open_start(&pairing->alone, swl_whole(SWL_SPAN_NESTED, 0),
                                                name, &(struct swl_entry){ 0 }));
    if (!span->traits.has_begin) {
        span->name = name;
    } else if ((name & 0xffff) == SWL_MAX_NAMES) {
        /* swl_unwind() ended it, some time late, or it is a leaf with a marker inside. */
        swl_doubt(span, SWL_SPAN_UNCERTAIN);
        pairing->misnamed = true;
    } else if (!pairing->is_alias || !pairing->is_alias(pairing, span, name)) {
        /* Some way out has skipped an end, so later ends may close the wrong spans too. */
        swl_pairing_doubt_nested(pairing, swl_pairing_depth(pairing));
        pairing->misnamed = true;
    }
    return swl_pairing_pop(pairing);
}

void swl_pairing_fit(struct swl_pairing *pairing, uint32_t depth)
{
    /* Deeper than was seen: which of the open spans are the known ones cannot be told. */
    give_up_nested(pairing, depth > swl_pairing_depth(pairing) ? 0 : depth);
    while (swl_pairing_depth(pairing) < SWL_MIN(depth, MOST_DEPTH)) {
        struct swl_open *span = swl_pairing_begin(pairing, &(struct swl_entry){ 0 });
        if (!span)
            return;
        swl_lacking_begin(span)->name = SWL_UNNAMED;
    }
}

void swl_pairing_take_out(struct swl_pairing *pairing, const struct swl_open *span)
{
    struct swl_open **place = swl_pairing_find(pairing, span->name, span->task);
    if (*place)
        swl_pairing_remove(pairing, place);
}

void swl_pairing_give_up_keyed(struct swl_pairing *pairing, struct swl_open *span,
                               enum swl_reason reason)
{
    if (pairing->recent == span)
        pairing->recent = NULL;
    swl_pairing_take_out(pairing, span);
    pairing->give_up(pairing, span, reason);
}

void swl_pairing_give_up_all(struct swl_pairing *pairing)
{
    swl_pairing_pass(pairing);
    give_up_nested(pairing, 0);
    while (swl_pairing_oldest(pairing))
        swl_pairing_give_up_keyed(pairing, swl_pairing_oldest(pairing), SWL_LEFT_OPEN);
}

void swl_pairing_context(struct swl_pairing *pairing, const struct swl_entry *entry)
{
    if (entry->has_task && (uint32_t)entry->task != pairing->launch) {
        swl_pairing_give_up_all(pairing);
        pairing->launch = (uint32_t)entry->task;
        pairing->strays = 0;
    }
    pairing->table_bits = (uint32_t)entry->values[0] << 16;
    swl_pairing_fit(pairing, (uint32_t)entry->values[1]);
}

static bool rehash(struct swl_pairing *pairing)
{
    unsigned shift = pairing->buckets ? pairing->bucket_shift - 2 : 64 - 3;
    if (!pairing->eldest &&
        (pairing->newest = pairing->eldest = calloc(1, sizeof *pairing->eldest)))
        pairing->eldest->name = SWL_UNNAMED;
    struct swl_open **buckets =
        pairing->eldest ? calloc((size_t)1 << (64 - shift), sizeof(struct swl_open *)) : NULL;
    if (!buckets)
        return fail(pairing);
    free(pairing->buckets);
    pairing->buckets = buckets;
    pairing->bucket_shift = shift;
    for (struct swl_open *span = swl_pairing_oldest(pairing); span; span = span->newer) {
        span->next = NULL;
        *swl_pairing_find(pairing, span->name, span->task) = span;
    }
    return true;
}

/* Removes one thing that stands in a keyed begin's way. `keyed_room` spans are open or spare. */
bool swl_pairing_make_keyed(struct swl_pairing *pairing, uint32_t name, uint64_t key)
{
    struct swl_open *same = pairing->keyed_count ? *swl_pairing_find(pairing, name, key) : NULL;
    if (same || pairing->keyed_count >= pairing->most_keyed) {
        swl_pairing_give_up_keyed(pairing, same ? same : swl_pairing_oldest(pairing),
                                  same ? SWL_KEY_REUSED : SWL_TOO_MANY);
        return true;
    }
    if (((!pairing->buckets || pairing->keyed_count >> (64 - pairing->bucket_shift)) &&
         !rehash(pairing)) ||
        (!pairing->spare && !(pairing->spare = calloc(1, sizeof *pairing->spare))))
        return fail(pairing);
    pairing->keyed_room = pairing->keyed_count + 1;
    return true;
}

void swl_pairing_limit(struct swl_pairing *pairing, size_t most_keyed)
{
    pairing->most_keyed = most_keyed;
    pairing->keyed_room = SWL_MIN(pairing->keyed_room, most_keyed);
}

bool swl_pairing_argue_again(struct swl_pairing *pairing, struct swl_open *owner,
                             struct swl_argument argument)
{
    size_t room = SWL_MIN(owner->arguments.count + 1, SWL_MOST_ARGUMENTS);
    if (!swl_array_reserve(&owner->arguments, room))
        return !fail(pairing);
    return swl_open_argue(owner, argument);
}

static void free_keyed(struct swl_open *span)
{
    free(span->arguments.items);
    free(span);
}

void swl_pairing_free(struct swl_pairing *pairing)
{
    for (struct swl_open *span = pairing->root; span && span <= pairing->ceiling; span++)
        free(span->arguments.items);
    for (struct swl_open *span = swl_pairing_oldest(pairing), *newer; span; span = newer) {
        newer = span->newer;
        free_keyed(span);
    }
    for (struct swl_open *span = pairing->spare, *next; span; span = next) {
        next = span->next;
        free_keyed(span);
    }
    free(pairing->root);
    free(pairing->eldest);
    free(pairing->buckets);
    free(pairing->alone.arguments.items);
    *pairing = (struct swl_pairing){ pairing->give_up, pairing->is_alias,
                                     .most_keyed = pairing->most_keyed };
}
