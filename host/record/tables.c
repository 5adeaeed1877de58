/* Copies the name tables into the capture, and tells the device which categories are off. */
#include "record/source.h"

#include <stdlib.h>

#define MAX_NAME_BYTES 32768u
#define MAX_CATEGORY_BYTES 1024u

/* The entry after the one at `at`. The copy always ends in a zero byte. */
static size_t next_entry(const struct swl_source_table *table, size_t at)
{
    return at + strlen(table->entries.items + at + 1) + 2;
}

static bool is_category(const struct swl_source_table *table, size_t at)
{
    return (uint8_t)table->entries.items[at] & SWL_ENTRY_CATEGORY;
}

static const char *text_of(const char *entry, size_t most_bytes)
{
    return strnlen(entry + 1, most_bytes + 1) > most_bytes ? "(too long a name)" : entry + 1;
}

static uint32_t list_categories(const struct swl_source_table *table,
                                const char *names[SWL_MAX_CATEGORIES])
{
    uint32_t count = 0;
    for (size_t at = 0; at < table->entries.count; at = next_entry(table, at))
        if (is_category(table, at) && count < SWL_MAX_CATEGORIES)
            names[count++] = text_of(table->entries.items + at, MAX_CATEGORY_BYTES);
    return count;
}

/* Writes the names whose entries start at `from` or later. */
static int write_names(struct swl_source_state *source, uint32_t number, size_t from,
                       struct swl_error *error)
{
    const struct swl_source_table *table = &source->tables[number];
    const char *categories[SWL_MAX_CATEGORIES];
    uint32_t range[2];
    if (!swl_epochs_range(&source->epochs, table->slot.first_epoch, table->slot.last_epoch, range))
        return 0;
    size_t most = SWL_MIN((table->entries.count - from) / 2 + 1, SWL_MAX_NAMES);
    struct swl_name_meta *names = malloc(most * sizeof *names);
    if (!names)
        return swl_fail_memory(error);
    struct swl_names_meta meta = { .device = source->number,
                                   .table = number,
                                   .first_epoch = range[0],
                                   .last_epoch = range[1],
                                   .names = names,
                                   .category_count = list_categories(table, categories),
                                   .categories = categories,
                                   .missing = table->slot.missing };
    for (size_t at = 0;
         at < table->entries.count && meta.first_name + meta.name_count < SWL_MAX_NAMES;
         at = next_entry(table, at)) {
        const char *entry = table->entries.items + at;
        if (at < from)
            meta.first_name += !is_category(table, at);
        else if (!is_category(table, at))
            names[meta.name_count++] =
                (struct swl_name_meta){ text_of(entry, MAX_NAME_BYTES),
                                        (uint32_t)*entry % SWL_MAX_CATEGORIES };
    }
    /* Twice, since one damaged chunk would else leave every marker without its name. */
    int rc = swl_writer_names(swl_source_writer(source), &meta, error);
    if (rc == 0)
        rc = swl_writer_names(swl_source_writer(source), &meta, error);
    free(names);
    return rc;
}

/* The categories before the word that says they are there. Pairs with swl_runner_ready(). */
static int write_filter(struct swl_source_state *source, uint32_t number)
{
    struct swl_source_table *table = &source->tables[number];
    const char *names[SWL_MAX_CATEGORIES], *wanted = source->session->categories;
    uint32_t at = source->geometry.host_offset + swl_table_slot_at(&source->geometry, number);
    uint32_t off = 0;
    for (uint32_t i = 0, count = wanted ? list_categories(table, names) : 0; i < count; i++)
        off |= (uint32_t)!swl_list_has(wanted, names[i]) << i;
    return swl_source_write(source, at, &off, 4) ||
           swl_source_write(source, at + 4, &table->slot.last_epoch, 4);
}

/* Appends the entries up to slot->used_bytes, unless the table was rewritten under the copy. */
static int copy_entries(struct swl_source_state *source, uint32_t number,
                        const struct swl_table_slot *slot, struct swl_error *error)
{
    const struct swl_region_header *geometry = &source->geometry;
    struct swl_source_table *table = &source->tables[number];
    uint32_t from = (uint32_t)table->entries.count & ~3u, to = (slot->used_bytes + 3) & ~3u;
    struct swl_table_slot after;
    int rc;
    if (!swl_array_reserve(&table->entries, (size_t)to + 2))
        return swl_fail_memory(error);
    if (to > from &&
        swl_source_read(source, geometry->tables_offset + number * geometry->table_bytes + from,
                        table->entries.items + from, to - from))
        return SWL_REGION_GONE;
    if ((rc = swl_source_read(source, geometry->device_offset + swl_table_slot_at(geometry, number),
                              &after, sizeof after)) ||
        (rc = swl_follow_confirm(source, error)))
        return rc;
    bool rewritten = after.first_epoch != slot->first_epoch || !after.last_epoch;
    table->entries.count = rewritten ? 0 : slot->used_bytes;
    table->slot = rewritten ? (struct swl_table_slot){ 0 } : *slot;
    memset(table->entries.items + table->entries.count, 0, 2);
    return 0;
}

static int read_table(struct swl_source_state *source, uint32_t number, struct swl_error *error)
{
    const struct swl_region_header *geometry = &source->geometry;
    struct swl_source_table *table = &source->tables[number];
    uint32_t at = geometry->device_offset + swl_table_slot_at(geometry, number);
    struct swl_table_slot slot = *(struct swl_table_slot *)swl_source_slot(source, at);
    struct swl_table_slot again;
    if (!memcmp(&slot, &table->slot, sizeof slot) || !slot.last_epoch ||
        slot.last_epoch > source->device.epoch || slot.used_bytes > geometry->table_bytes)
        return 0;
    /* One copy may mix the words of two lists; a later one has none older than its last_epoch. */
    if (swl_source_read(source, at, &again, sizeof again))
        return SWL_REGION_GONE;
    if (again.last_epoch != slot.last_epoch || again.first_epoch != slot.first_epoch ||
        again.used_bytes > geometry->table_bytes)
        return 0;
    if (again.first_epoch != table->slot.first_epoch || again.used_bytes < table->entries.count)
        table->entries.count = 0;
    size_t known = again.last_epoch == table->slot.last_epoch ? table->entries.count : 0;
    int rc = copy_entries(source, number, &again, error);
    if (rc != 0 || !table->slot.last_epoch || (rc = write_names(source, number, known, error)))
        return rc;
    return write_filter(source, number);
}

int swl_tables_read(struct swl_source_state *source, struct swl_error *error)
{
    int rc = 0;
    for (uint32_t i = 0; rc == 0 && i < source->geometry.table_count; i++)
        rc = read_table(source, i, error);
    return rc;
}

int swl_tables_restate(struct swl_source_state *source, struct swl_error *error)
{
    int rc = 0;
    for (uint32_t i = 0; rc == 0 && i < SWL_MAX_TABLES; i++)
        rc = source->tables[i].slot.last_epoch ? write_names(source, i, 0, error) : 0;
    return rc;
}

bool swl_tables_have_category(const struct swl_source_state *source, struct swl_word name)
{
    const char *names[SWL_MAX_CATEGORIES];
    for (uint32_t table = 0; table < SWL_MAX_TABLES; table++)
        for (uint32_t i = list_categories(&source->tables[table], names); i-- > 0;)
            if (swl_word_is(name, names[i]))
                return true;
    return false;
}

void swl_tables_forget(struct swl_source_state *source)
{
    for (uint32_t i = 0; i < SWL_MAX_TABLES; i++) {
        free(source->tables[i].entries.items);
        source->tables[i] = (struct swl_source_table){ 0 };
    }
}
