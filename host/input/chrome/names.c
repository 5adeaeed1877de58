#include "input/chrome/names.h"

#include "base/text_map.h"

#include <stdlib.h>

#define OWN_NAMES (SWL_MAX_NAMES - SWL_CHROME_COMMON_NAMES)

static bool add_name(struct swl_chrome_table *table, const char *text, uint32_t category)
{
    struct swl_name_meta *name = swl_array_push(&table->names);
    if (name)
        *name = (struct swl_name_meta){ strdup(text), category };
    return name && name->text;
}

int swl_chrome_find_common(struct swl_chrome_names *names, const char *text,
                           struct swl_error *error)
{
    uint32_t number = swl_map_get_text(&names->common_numbers, text, 0);
    if (number != SWL_MAP_NONE)
        return (int)number;
    number = (uint32_t)names->common.names.count;
    if (number < SWL_CHROME_COMMON_NAMES &&
        (!add_name(&names->common, text, 0) ||
         !swl_map_put_text(&names->common_numbers, text, 0, number)))
        return swl_fail_memory(error);
    return (int)number;
}

/* Category 0 is the common names'. */
static int open_table(struct swl_chrome_names *names, struct swl_error *error)
{
    if (names->table_count == SWL_MAX_TABLES)
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "it is beyond the limit of %u names or %u categories; move the ids in "
                        "them to `args`",
                        SWL_MAX_TABLES * OWN_NAMES, SWL_MAX_TABLES * (SWL_MAX_CATEGORIES - 1));
    names->tables[names->table_count++] =
        (struct swl_chrome_table){ .categories = { "" }, .category_count = 1 };
    return 0;
}

/* Returns where the category's next name goes: its table, and below that its number there. */
static int place_category(struct swl_chrome_names *names, const char *category,
                          struct swl_error *error)
{
    uint32_t place = swl_map_get_text(&names->category_places, category, 0);
    if (place != SWL_MAP_NONE && names->tables[place >> 16].names.count < OWN_NAMES)
        return (int)place;
    struct swl_chrome_table *last = &names->tables[SWL_MAX(names->table_count, 1) - 1];
    if ((!names->table_count || last->names.count == OWN_NAMES ||
         last->category_count == SWL_MAX_CATEGORIES) &&
        open_table(names, error) < 0)
        return error->code;
    last = &names->tables[names->table_count - 1];
    place = (names->table_count - 1) << 16 | last->category_count;
    if (!(last->categories[last->category_count++] = strdup(category)) ||
        !swl_map_put_text(&names->category_places, category, 0, place))
        return swl_fail_memory(error);
    return (int)place;
}

int swl_chrome_find_name(struct swl_chrome_names *names, const char *category, const char *text,
                         struct swl_chrome_name *name, struct swl_error *error)
{
    uint64_t within = XXH3_64bits(category, strlen(category));
    uint32_t found = swl_map_get_text(&names->numbers, text, within);
    if (found == SWL_MAP_NONE) {
        int place = place_category(names, category, error);
        if (place < 0)
            return place;
        struct swl_chrome_table *table = &names->tables[place >> 16];
        found =
            ((uint32_t)place & ~0xffffu) | (uint32_t)(SWL_CHROME_COMMON_NAMES + table->names.count);
        if (!add_name(table, text, (uint16_t)place) ||
            !swl_map_put_text(&names->numbers, text, within, found))
            return swl_fail_memory(error);
    }
    *name = (struct swl_chrome_name){ (uint16_t)(found >> 16), (uint16_t)found };
    return 0;
}

int swl_chrome_write_names(const struct swl_chrome_names *names, uint32_t device, uint64_t tables,
                           struct swl_writer *writer, struct swl_error *error)
{
    int rc = 0;
    for (uint32_t i = 0; rc == 0 && i < names->table_count; i++) {
        const struct swl_chrome_table *table = &names->tables[i];
        struct swl_names_meta common = { device,
                                         i,
                                         .name_count = (uint32_t)names->common.names.count,
                                         .names = names->common.names.items,
                                         .category_count = table->category_count,
                                         .categories = table->categories };
        struct swl_names_meta own = common;
        own.first_name = SWL_CHROME_COMMON_NAMES;
        own.name_count = (uint32_t)table->names.count;
        own.names = table->names.items;
        if (tables >> i & 1 && (rc = swl_writer_names(writer, &common, error)) == 0)
            rc = swl_writer_names(writer, &own, error);
    }
    return rc;
}

static void free_table(struct swl_chrome_table *table)
{
    for (size_t i = 0; i < table->names.count; i++)
        free((char *)table->names.items[i].text);
    for (size_t i = 1; i < table->category_count; i++)
        free((char *)table->categories[i]);
    free(table->names.items);
}

void swl_chrome_names_free(struct swl_chrome_names *names)
{
    free_table(&names->common);
    for (size_t i = 0; i < names->table_count; i++)
        free_table(&names->tables[i]);
    swl_map_free(&names->common_numbers);
    swl_map_free(&names->numbers);
    swl_map_free(&names->category_places);
}
