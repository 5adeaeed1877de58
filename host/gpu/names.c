#include "gpu/names.h"

#include "base/list.h"
#include "base/text_map.h"

#include <stdlib.h>

static uint32_t category_number(struct swl_gpu_names *names, const char *text)
{
    for (uint32_t i = 0; i < names->category_count; i++)
        if (!strcmp(names->categories[i], text))
            return i;
    if (names->category_count == SWL_MAX_CATEGORIES)
        return SWL_MAX_CATEGORIES - 1;
    names->failed |= !(names->categories[names->category_count] = strdup(text));
    return names->failed ? 0 : names->category_count++;
}

uint16_t swl_gpu_names_get(struct swl_gpu_names *names, const char *category, const char *text)
{
    struct swl_name_meta name = { .category = category_number(names, category) };
    uint32_t number = swl_map_get_text(&names->by_text, text, name.category);
    if (number != SWL_MAP_NONE)
        return (uint16_t)number;
    number = (uint32_t)names->names.count;
    if (number == SWL_MAX_NAMES) {
        names->missing = 1;
    } else if (swl_array_reserve(&names->names, number + 1) &&
               swl_map_put_text(&names->by_text, text, name.category, number) &&
               (name.text = strdup(text))) {
        names->names.items[names->names.count++] = name;
    } else {
        names->failed = true;
    }
    return (uint16_t)number;
}

static bool add_list(struct swl_gpu_names *names, const struct swl_name_entry *list,
                     const char *wanted)
{
    const char *categories[SWL_MAX_CATEGORIES] = { 0 };
    size_t start = names->lists.count, entries = 0;
    for (; list[entries].text; entries++)
        if (list[entries].category & SWL_ENTRY_CATEGORY)
            categories[list[entries].category % SWL_MAX_CATEGORIES] = list[entries].text;
    if (!swl_array_reserve(&names->lists, start + 1 + entries))
        return false;
    uint32_t *numbers = names->lists.items + start + 1, count = 0;
    for (const struct swl_name_entry *entry = list; entry->text; entry++) {
        const char *category = categories[entry->category % SWL_MAX_CATEGORIES];
        if (entry->category & SWL_ENTRY_CATEGORY)
            continue;
        category = category ? category : "";
        uint32_t number = swl_gpu_names_get(names, category, entry->text);
        numbers[count++] = !wanted || swl_list_has(wanted, category) ? number : SWL_GPU_NAME_OFF;
    }
    numbers[-1] = count;
    names->lists.count += 1 + count;
    return swl_map_put(&names->by_list, (uintptr_t)list, 0, (uint32_t)start);
}

struct swl_gpu_list swl_gpu_names_list(struct swl_gpu_names *names,
                                       const struct swl_name_entry *list, const char *wanted)
{
    if (list && swl_map_get(&names->by_list, (uintptr_t)list, 0) == SWL_MAP_NONE)
        names->failed |= !add_list(names, list, wanted);
    uint32_t start = swl_map_get(&names->by_list, (uintptr_t)list, 0);
    if (start == SWL_MAP_NONE)
        return (struct swl_gpu_list){ 0 };
    return (struct swl_gpu_list){ names->lists.items + start + 1, names->lists.items[start] };
}

bool swl_gpu_names_have_category(const struct swl_gpu_names *names, const char *name, size_t length)
{
    for (uint32_t i = 0; i < names->category_count; i++)
        if (swl_word_is((struct swl_word){ name, length }, names->categories[i]))
            return true;
    return false;
}

int swl_gpu_names_write(struct swl_gpu_names *names, uint32_t device, struct swl_writer *writer,
                        struct swl_error *error)
{
    if (names->failed)
        return swl_fail_memory(error);
    if (names->written == names->names.count)
        return 0;
    struct swl_names_meta meta = { .device = device,
                                   .first_name = names->written,
                                   .name_count = (uint32_t)names->names.count - names->written,
                                   .names = names->names.items + names->written,
                                   .category_count = names->category_count,
                                   .categories = (const char *const *)names->categories,
                                   .missing = names->missing };
    names->written = (uint32_t)names->names.count;
    return swl_writer_names(writer, &meta, error);
}

void swl_gpu_names_free(struct swl_gpu_names *names)
{
    for (size_t i = 0; i < names->names.count; i++)
        free((void *)names->names.items[i].text);
    for (size_t i = 0; i < SWL_MAX_CATEGORIES; i++)
        free(names->categories[i]);
    free(names->names.items);
    free(names->lists.items);
    swl_map_free(&names->by_text);
    swl_map_free(&names->by_list);
}
