#include "job/host_names.h"

#include "base/list.h"
#include "swl_slots.h"

#include <string.h>
#include <xxhash.h>

/* Stands for the categories that --categories leaves out, and for those past the limit. */
#define OTHER "(other)"

static uint32_t find(const struct swl_map *map, const char *text, uint32_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(text, strlen(text), seed);
    return swl_map_get(map, hash.low64, hash.high64);
}

/* Without memory the text is merely stored again, and reports join equal names. */
static uint32_t remember(struct swl_map *map, const char *text, uint32_t seed, uint32_t value)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(text, strlen(text), seed);
    swl_map_put(map, hash.low64, hash.high64, value);
    return value;
}

static void catch_up(struct swl_host_names *index, const struct swl_region_header *region)
{
    struct swl_table_slot *slot =
        swl_region_at(region, region->device_offset + swl_table_slot_at(region, 0));
    while (index->read_bytes < slot->used_bytes) {
        const char *entry = swl_region_at(region, region->tables_offset + index->read_bytes);
        uint32_t category = (uint8_t)*entry;
        if (category & SWL_ENTRY_CATEGORY)
            remember(&index->categories, entry + 1, 0, index->category_count++);
        else
            remember(&index->names, entry + 1, category, index->name_count++ | category << 16);
        index->read_bytes += (uint32_t)strlen(entry + 1) + 2;
    }
    /* A process may have been killed between storing an entry and counting it. */
    if (slot->names < index->name_count)
        swl_port_store(&slot->names, index->name_count);
    if (slot->categories < index->category_count)
        swl_port_store(&slot->categories, index->category_count);
}

static uint32_t get_category(struct swl_host_names *index, void *region, const char *wanted,
                             const char *text)
{
    uint32_t category = find(&index->categories, text, 0);
    if (category == SWL_MAP_NONE && (index->category_count >= SWL_MAX_CATEGORIES - 1 ||
                                     (*wanted && !swl_list_has(wanted, text))))
        category = find(&index->categories, text = OTHER, 0);
    if (category == SWL_MAP_NONE)
        category = remember(&index->categories, text, 0, swl_category_add(region, 0, text));
    return category;
}

/*
 * A lane takes a new choice of categories only when no span is open. So the one category that is
 * to be off is made known at the start, and the runner's first choice is also its last.
 */
void swl_host_names_publish(void *region, const char *wanted)
{
    const struct swl_name_entry list[] = { { SWL_ENTRY_CATEGORY, *wanted ? OTHER : NULL }, { 0 } };
    swl_names_publish(region, 0, list);
}

swl_name swl_host_names_get(struct swl_host_names *index, void *region, const char *wanted,
                            const char *category, const char *text)
{
    catch_up(index, region);
    uint32_t number = get_category(index, region, wanted, category);
    swl_name name = find(&index->names, text, number);
    if (name == SWL_MAP_NONE)
        name = remember(&index->names, text, number, swl_name_add(region, 0, number, text));
    return name;
}
