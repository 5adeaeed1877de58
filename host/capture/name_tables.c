#include "capture/name_tables.h"

#include "base/order.h"
#include "base/quantity.h"
#include "json/fields.h"

#include <stdlib.h>
#include <string.h>

/* The second half of a key in `places`: a name's number, a category's above this, or the table. */
#define CATEGORIES (UINT64_C(1) << 32)
#define TABLE_ITSELF UINT64_MAX

struct swl_name_table {
    uint64_t key; /* sorts by device, table and first epoch */
    uint32_t last_epoch;
};

static uint64_t key_of(uint32_t device, uint32_t table, uint32_t epoch)
{
    return (uint64_t)device << 48 | (uint64_t)(uint16_t)table << 32 | epoch;
}

static bool put_table(struct swl_name_tables *tables, struct swl_name_table table)
{
    uint32_t place = swl_map_get(&tables->places, table.key, TABLE_ITSELF);
    if (place == SWL_MAP_NONE) {
        place = (uint32_t)tables->tables.count;
        if (!swl_array_reserve(&tables->tables, place + 1) ||
            !swl_map_put(&tables->places, table.key, TABLE_ITSELF, place))
            return false;
        tables->tables.count++;
    }
    tables->tables.items[place] = table;
    return true;
}

static bool put_text(struct swl_name_tables *tables, uint64_t key, uint64_t which,
                     struct swl_name_meta name, json_t *pool)
{
    if (!name.text)
        return true;
    uint32_t place = swl_map_get(&tables->places, key, which);
    if (place == SWL_MAP_NONE) {
        place = (uint32_t)tables->texts.count;
        if (!swl_array_reserve(&tables->texts, place + 1) ||
            !swl_map_put(&tables->places, key, which, place))
            return false;
        tables->texts.count++;
    }
    name.text = swl_pool_text(pool, name.text);
    tables->texts.items[place] = name;
    return name.text;
}

bool swl_name_tables_add(struct swl_name_tables *tables, const struct swl_names_meta *meta,
                         const json_t *record, json_t *pool)
{
    uint64_t key = key_of(meta->device, meta->table, meta->first_epoch);
    bool fine = put_table(tables, (struct swl_name_table){ key, meta->last_epoch });
    for (uint32_t i = 0; i < meta->category_count && fine; i++)
        fine = put_text(tables, key, CATEGORIES + i,
                        (struct swl_name_meta){ .text = swl_meta_category(record, i) }, pool);
    for (uint32_t i = 0; i < meta->name_count && fine; i++)
        fine = put_text(tables, key, meta->first_name + i, swl_meta_name(record, i), pool);
    return fine;
}

static int compare_tables(const void *left, const void *right)
{
    const struct swl_name_table *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

void swl_name_tables_sort(struct swl_name_tables *tables)
{
    if (tables->tables.count)
        qsort(tables->tables.items, tables->tables.count, sizeof *tables->tables.items,
              compare_tables);
}

/* The last whose key is not above that one. */
static const struct swl_name_table *table_before(const struct swl_name_tables *tables, uint64_t key)
{
    size_t low = SWL_COUNT_WHILE(i, tables->tables.count, tables->tables.items[i].key <= key);
    return low ? &tables->tables.items[low - 1] : NULL;
}

bool swl_name_tables_find(const struct swl_name_tables *tables, uint32_t device, uint32_t epoch,
                          uint32_t table, uint32_t name, const char **text, const char **category)
{
    const struct swl_name_table *found = table_before(tables, key_of(device, table, epoch));
    if (!found || found->key < key_of(device, table, 0) || found->last_epoch < epoch)
        return false;
    uint32_t place = swl_map_get(&tables->places, found->key, name);
    if (place == SWL_MAP_NONE)
        return false;
    *text = tables->texts.items[place].text;
    place =
        swl_map_get(&tables->places, found->key, CATEGORIES + tables->texts.items[place].category);
    *category = place == SWL_MAP_NONE ? NULL : tables->texts.items[place].text;
    return true;
}

bool swl_name_tables_resolve(struct swl_name_tables *tables, const swl_symbols *symbols,
                             json_t *pool)
{
    for (size_t i = 0; i < tables->texts.count; i++) {
        const char **text = &tables->texts.items[i].text;
        uint64_t address;
        if (strncmp(*text, "0x", 2) != 0 || !swl_parse_count(*text, &address))
            continue;
        const struct swl_symbol *function = swl_symbols_function_at(symbols, address);
        if (function && !(*text = swl_pool_text(pool, function->name)))
            return false;
    }
    return true;
}

void swl_name_tables_free(struct swl_name_tables *tables)
{
    free(tables->tables.items);
    free(tables->texts.items);
    swl_map_free(&tables->places);
}
