/* Name tables: how an image's names reach the runner. */
#include "swl_slots.h"

SWL_PRIVATE __attribute__((noinline)) struct swl_table_slot *visit_table(void *memory,
                                                                         uint32_t table)
{
    const struct swl_region_header *region = (const struct swl_region_header *)memory;
    if (!swl_region_visit(memory) || table >= region->table_count)
        return NULL;
    void *slot = swl_region_at(region, region->device_offset + swl_table_slot_at(region, table));
    swl_port_invalidate(slot, sizeof(struct swl_table_slot));
    return (struct swl_table_slot *)slot;
}

SWL_PRIVATE void publish_slot(struct swl_table_slot *slot)
{
    swl_port_write_back(slot, sizeof *slot);
    /* It lands before the entries that replace old ones, and before markers that use new ones. */
    swl_port_release();
}

/* Returns the entry's number among the names, or among the categories. */
SWL_PRIVATE uint32_t append(void *memory, uint32_t table, uint32_t kind, const char *text)
{
    const struct swl_region_header *region = (const struct swl_region_header *)memory;
    struct swl_table_slot *slot = visit_table(memory, table);
    if (!slot)
        return 0;
    bool category = kind & SWL_ENTRY_CATEGORY;
    uint32_t *count = category ? &slot->categories : &slot->names;
    uint32_t number = *count, used = slot->used_bytes, bytes = 2;
    if (category && number >= SWL_MAX_CATEGORIES)
        return SWL_MAX_CATEGORIES - 1;
    while (((const volatile char *)text)[bytes - 2])
        bytes++;

    /* Entries are numbered by their order, so none is stored after one that did not fit. */
    if (slot->missing || number >= SWL_MAX_NAMES || bytes > region->table_bytes - used) {
        swl_port_store(&slot->missing, slot->missing + 1);
    } else {
        volatile char *at = (volatile char *)swl_region_at(
            region, region->tables_offset + table * region->table_bytes + used);
        swl_port_invalidate(at, 1); /* another core may have written this line's start */
        at[0] = (char)(category ? SWL_ENTRY_CATEGORY | number : kind);
        for (uint32_t i = 1; i < bytes; i++)
            at[i] = text[i - 1];
        swl_port_write_back(at, bytes);
        /* An entry lands before the length that covers it. Pairs with read_slots(). */
        swl_port_release();
        swl_port_store(&slot->used_bytes, used + bytes);
    }
    swl_port_store(count, number + (number < SWL_MAX_NAMES));
    publish_slot(slot);
    return number;
}

SWL_PUBLIC swl_name swl_name_add(void *region, uint32_t table, uint32_t category, const char *text)
{
    category &= SWL_MAX_CATEGORIES - 1;
    return append(region, table, category, text) | category << 16;
}

SWL_PUBLIC uint32_t swl_category_add(void *region, uint32_t table, const char *text)
{
    return append(region, table, SWL_ENTRY_CATEGORY, text);
}

SWL_PUBLIC int swl_names_publish(void *region, uint32_t table, const struct swl_name_entry *list)
{
    const struct swl_device_slot *device = swl_region_visit(region);
    struct swl_table_slot *slot = visit_table(region, table);
    if (!device || !device->epoch)
        return SWL_NO_REGION;
    if (!slot)
        return SWL_OUT_OF_RANGE;

    uint32_t entries, hash = swl_list_hash(list, &entries);
    if (slot->last_epoch == device->epoch)
        return slot->list_hash == hash ? SWL_OK : SWL_TABLE_TAKEN;

    /* The same list, with nothing added, goes on naming the markers from before a reset. */
    if (!slot->last_epoch || slot->list_hash != hash || slot->names + slot->categories != entries) {
        for (uint32_t i = 0; i < sizeof *slot / 4; i++)
            swl_port_store((uint32_t *)slot + i, 0);
        swl_port_store(&slot->first_epoch, device->epoch);
        swl_port_store(&slot->list_hash, hash);
        publish_slot(slot);
        for (; list->text; list++)
            append(region, table, list->category, list->text);
    }
    swl_port_store(&slot->last_epoch, device->epoch);
    publish_slot(slot);
    return SWL_OK;
}
