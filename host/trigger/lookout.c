#include "trigger/lookout.h"

#include "capture/pack.h"
#include "spans/restate.h"

#include <fnmatch.h>
#include <stdlib.h>

#define RATE_BASELINE_NS 100000000

/* The search of one chunk. */
struct search {
    struct swl_lookout *lookout;
    const struct swl_markers_header *header;
    const struct swl_lookout_counter *counter;
    int64_t least_ns; /* no shorter span is wanted under any name */
    struct swl_sighting *first;
    uint64_t found;
};

static bool read_name(struct swl_lookout *lookout, uint32_t device, uint32_t number,
                      const char *text)
{
    struct swl_lookout_name name = { .above_ns = INT64_MAX };
    for (size_t i = 0; i < lookout->condition_count; i++) {
        struct swl_condition *condition = &lookout->conditions[i];
        if (strcmp(condition->glob, text) != 0 && fnmatch(condition->glob, text, 0) != 0)
            continue;
        condition->named = true;
        if (condition->above_ns < 0)
            name.instant = true;
        else
            name.above_ns = SWL_MIN(name.above_ns, condition->above_ns);
    }
    if (!name.instant && name.above_ns == INT64_MAX) {
        swl_map_remove(&lookout->places, device, number);
        return true;
    }
    uint32_t place = swl_map_get(&lookout->places, device, number);
    if (place != SWL_MAP_NONE && !strcmp(lookout->names.items[place].text, text))
        return true;
    place = (uint32_t)lookout->names.count;
    return swl_array_append(&lookout->names, name) &&
           (lookout->names.items[place].text = strdup(text)) &&
           swl_map_put(&lookout->places, device, number, place);
}

static void read_epoch(struct swl_lookout_counter *counter, const struct swl_epoch_meta *meta)
{
    uint32_t bits = meta->counter.bits;
    if (counter->mask && meta->epoch <= counter->epoch)
        return;
    *counter = (struct swl_lookout_counter){
        .epoch = meta->epoch,
        .declared = meta->counter.declared_hz,
        .ticks_per_ns = (double)meta->counter.declared_hz / 1e9,
        .mask = bits && bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX,
    };
}

bool swl_lookout_read_record(struct swl_lookout *lookout, const json_t *record)
{
    struct swl_meta meta;
    struct swl_error ours_are_valid;
    if (swl_meta_parse(record, NULL, &meta, &ours_are_valid) < 0)
        return true;
    if (meta.kind == SWL_META_EPOCH)
        read_epoch(&lookout->counters[meta.epoch.device], &meta.epoch);
    for (uint32_t i = 0; meta.kind == SWL_META_NAMES && i < meta.names.name_count; i++)
        if (!read_name(lookout, meta.names.device,
                       meta.names.table << 16 | (meta.names.first_name + i),
                       swl_meta_name(record, i).text))
            return false;
    return true;
}

/* A counter that declares no rate and does not wrap gets the one between two of its facts. */
void swl_lookout_read_facts(struct swl_lookout *lookout, const struct swl_facts_header *header,
                            const struct swl_fact *facts)
{
    struct swl_lookout_counter *counter = &lookout->counters[header->device];
    if (counter->declared || counter->mask != UINT64_MAX || header->epoch != counter->epoch ||
        (counter->has_first && header->counter != counter->first_of.counter))
        return;
    for (const struct swl_fact *fact = facts; fact < facts + header->count; fact++) {
        if (fact->by.ns == SWL_HOST_FOREVER)
            continue;
        if (!counter->has_first) {
            counter->first = *fact;
            counter->first_of = *header;
            counter->has_first = true;
        }
        int64_t elapsed_ns = fact->by.ns - counter->first.by.ns;
        if (elapsed_ns >= RATE_BASELINE_NS && fact->at.ticks > counter->first.at.ticks)
            counter->ticks_per_ns =
                (double)(fact->at.ticks - counter->first.at.ticks) / (double)elapsed_ns;
    }
}

/* 0 after a step back, or with no rate. */
static int64_t ns_between(const struct swl_lookout_counter *counter, uint64_t from, uint64_t to)
{
    int64_t ticks = (int64_t)((to - from) & counter->mask);
    double ns = ticks > 0 && counter->ticks_per_ns > 0 ? (double)ticks / counter->ticks_per_ns : 0;
    return (int64_t)SWL_MIN(ns, 1e18);
}

static const struct swl_lookout_name *name_of(const struct search *search, uint32_t number)
{
    uint32_t place = swl_map_get(&search->lookout->places, search->header->device, number);
    return place == SWL_MAP_NONE ? NULL : &search->lookout->names.items[place];
}

static void sight(struct search *search, const struct swl_lookout_name *name, int64_t length_ns,
                  uint64_t ticks)
{
    const struct swl_markers_header *header = search->header;
    int64_t since_ns = ns_between(search->counter, ticks, header->last_ticks);
    if (!search->found++)
        *search->first = (struct swl_sighting){
            name->text, header->device, header->lane, length_ns, { header->drained_ns - since_ns }
        };
}

/* A narrow counter may have gone round, which the windows of the two stamps then show. */
static void weigh(struct search *search, uint32_t number, struct swl_stamp begin,
                  struct swl_stamp end)
{
    int64_t length_ns = ns_between(search->counter, begin.ticks, end.ticks);
    if (begin.by_ns && end.after_ns > begin.by_ns)
        length_ns = SWL_MAX(length_ns, end.after_ns - begin.by_ns);
    const struct swl_lookout_name *name =
        length_ns > search->least_ns ? name_of(search, number) : NULL;
    if (name && length_ns > name->above_ns)
        sight(search, name, length_ns, end.ticks);
}

static void weigh_ended(struct search *search, const struct swl_open *span, struct swl_stamp end)
{
    if (span->traits.state == SWL_SPAN_CLOSED)
        weigh(search, span->name, span->begin, end);
}

static void restore(struct swl_pairing *pairing, const struct swl_entry *entry, struct swl_stamp at)
{
    struct swl_open *begun = swl_restore(pairing, entry);
    if (begun)
        begun->begin = at;
}

static void follow(struct search *search, const struct swl_entry *entry, struct swl_stamp at)
{
    struct swl_pairing *pairing = &search->lookout->pairing;
    uint32_t number = pairing->table_bits | entry->name;
    const struct swl_lookout_name *name;
    struct swl_stamp end = at;
    switch (entry->kind) {
    case SWL_ENTRY_END:
        weigh_ended(search, swl_pairing_end(pairing, entry), at);
        break;
    case SWL_ENTRY_KEYED_END:
        weigh_ended(search, swl_pairing_end_keyed(pairing, entry), at);
        break;
    case SWL_ENTRY_SPAN:
        end.ticks = entry->values[0];
        weigh(search, number, at, end);
        break;
    case SWL_ENTRY_INSTANT:
        if ((name = name_of(search, number)) && name->instant)
            sight(search, name, -1, entry->ticks);
        break;
    case SWL_ENTRY_GAP:
        swl_pairing_give_up_all(pairing);
        break;
    default:
        restore(pairing, entry, at);
    }
}

static void ignore(struct swl_pairing *pairing, struct swl_open *span, enum swl_reason reason)
{
    (void)pairing, (void)span, (void)reason;
}

uint64_t swl_lookout_search(struct swl_lookout *lookout, const struct swl_markers_header *header,
                            const uint8_t *packed, size_t bytes, struct swl_sighting *first)
{
    struct search search = { lookout, header, &lookout->counters[header->device], INT64_MAX,
                             .first = first };
    struct swl_entries entries = { .at = packed, .end = packed + bytes };
    struct swl_stamp at = { 0 };
    struct swl_entry entry;
    if (!lookout->places.count || !header->markers)
        return 0;
    for (size_t i = 0; i < lookout->condition_count; i++)
        if (lookout->conditions[i].above_ns >= 0)
            search.least_ns = SWL_MIN(search.least_ns, lookout->conditions[i].above_ns);
    lookout->blind |= search.least_ns < INT64_MAX && search.counter->ticks_per_ns <= 0;
    /* A chunk restates what is open, so one machine serves all lanes. */
    lookout->pairing.give_up = ignore;
    lookout->pairing.most_keyed = SIZE_MAX;
    for (uint32_t i = 0; !lookout->pairing.out_of_memory && swl_entries_next(&entries, &entry);
         i++) {
        at.ticks = entry.ticks;
        if (entry.kind == SWL_ENTRY_WINDOW) {
            at.after_ns = (int64_t)entry.values[0];
            at.by_ns = (int64_t)entry.values[1];
        } else if (i < header->carried) {
            restore(&lookout->pairing, &entry, at);
        } else {
            follow(&search, &entry, at);
        }
    }
    swl_pairing_free(&lookout->pairing);
    return search.found;
}

void swl_lookout_free(struct swl_lookout *lookout)
{
    for (size_t i = 0; i < lookout->names.count; i++)
        free(lookout->names.items[i].text);
    free(lookout->names.items);
    swl_map_free(&lookout->places);
}
