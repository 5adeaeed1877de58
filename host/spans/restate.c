#include "spans/restate.h"

size_t swl_restate_most_bytes(const struct swl_pairing *pairing)
{
    size_t entries = 8;
    for (uint32_t i = 1; i <= swl_pairing_depth(pairing); i++)
        entries += 3 + pairing->root[i].arguments.count;
    for (const struct swl_open *span = swl_pairing_oldest(pairing); span; span = span->newer)
        entries += 3 + span->arguments.count;
    return entries * SWL_ENTRY_BYTES;
}

static void carry(struct swl_restatement *carried, struct swl_entry entry)
{
    carried->at = swl_pack(&carried->packing, carried->at, &entry);
    carried->entries++;
}

static void carry_setting(struct swl_restatement *carried, const struct swl_pairing *pairing,
                          uint32_t table, struct swl_stamp window, uint32_t depth)
{
    if (!carried->has_context || table != carried->table)
        carry(carried,
              (struct swl_entry){ SWL_ENTRY_CONTEXT, .has_task = carried->launch != pairing->launch,
                                  .task = pairing->launch, .values = { table, depth } });
    if (window.after_ns != carried->window.after_ns || window.by_ns != carried->window.by_ns)
        carry(carried,
              (struct swl_entry){ SWL_ENTRY_WINDOW, .values = { (uint64_t)window.after_ns,
                                                                (uint64_t)window.by_ns } });
    carried->has_context = true;
    carried->table = table;
    carried->launch = pairing->launch;
    carried->window = window;
}

static void carry_begin(struct swl_restatement *carried, const struct swl_pairing *pairing,
                        enum swl_entry_kind kind, const struct swl_open *span)
{
    uint16_t number = (uint16_t)span->name;
    carry_setting(carried, pairing, span->name >> 16, span->begin, span->traits.depth);
    carry(carried, (struct swl_entry){ kind, number, span->traits.has_task, span->begin.ticks,
                                       .task = span->task });
    for (size_t i = 0; i < span->arguments.count; i++) {
        const struct swl_argument *argument = &span->arguments.items[i];
        carry(carried, (struct swl_entry){ SWL_ENTRY_ARG, (uint16_t)argument->number,
                                           .values = { (uint64_t)argument->value, number } });
    }
}

static void carry_keyed(struct swl_restatement *carried, const struct swl_pairing *pairing,
                        bool saw_loss)
{
    for (const struct swl_open *span = swl_pairing_oldest(pairing); span; span = span->newer)
        if (swl_pairing_saw_loss(pairing, span) == saw_loss)
            carry_begin(carried, pairing, SWL_ENTRY_KEYED_BEGIN, span);
}

static void carry_nested(struct swl_restatement *carried, const struct swl_pairing *pairing)
{
    carried->has_context = false;
    for (uint32_t i = 1; i <= swl_pairing_depth(pairing); i++) {
        const struct swl_open *span = &pairing->root[i];
        if (span->traits.has_begin)
            carry_begin(carried, pairing, SWL_ENTRY_BEGIN, span);
        if (span->traits.state == SWL_SPAN_UNCERTAIN &&
            (span == pairing->top || span[1].traits.state != SWL_SPAN_UNCERTAIN))
            carry(carried, (struct swl_entry){ .kind = SWL_ENTRY_GAP });
    }
}

void swl_restate(struct swl_restatement *carried, const struct swl_pairing *pairing,
                 const struct swl_finished *last, struct swl_stamp window)
{
    if (last->traits.has_begin) {
        /* Both stamps of a carried span share one window, which must then hold both. */
        struct swl_stamp both = { .after_ns = last->begin.after_ns, last->by_ns };
        carry_setting(carried, pairing, last->name >> 16, both, 0);
        carry(carried, (struct swl_entry){ SWL_ENTRY_SPAN,
                                           (uint16_t)last->name,
                                           last->traits.has_task,
                                           last->begin.ticks,
                                           last->task,
                                           { last->end_ticks } });
    }
    carry_keyed(carried, pairing, true);
    if (pairing->lost)
        carry(carried, (struct swl_entry){ SWL_ENTRY_LOSS, .ticks = carried->packing.ticks,
                                           .values = { pairing->lost } });
    carry_keyed(carried, pairing, false);
    carry_nested(carried, pairing);
    carry_setting(carried, pairing, pairing->table_bits >> 16, window, swl_pairing_depth(pairing));
    if (pairing->recent == &pairing->alone)
        carry(carried, (struct swl_entry){ SWL_ENTRY_INSTANT, (uint16_t)pairing->alone.name,
                                           .ticks = carried->packing.ticks });
}

struct swl_open *swl_restore(struct swl_pairing *pairing, const struct swl_entry *entry)
{
    if (entry->kind == SWL_ENTRY_BEGIN)
        return swl_pairing_begin(pairing, entry);
    if (entry->kind == SWL_ENTRY_KEYED_BEGIN)
        return swl_pairing_begin_keyed(pairing, entry);
    if (entry->kind == SWL_ENTRY_INSTANT)
        swl_pairing_point(pairing, SWL_SPAN_INSTANT, entry);
    else if (entry->kind == SWL_ENTRY_CONTEXT)
        swl_pairing_context(pairing, entry);
    else if (entry->kind == SWL_ENTRY_LOSS)
        swl_pairing_lose(pairing, entry->values[0]);
    else if (entry->kind == SWL_ENTRY_GAP)
        swl_pairing_doubt_nested(pairing, swl_pairing_depth(pairing));
    return NULL;
}
