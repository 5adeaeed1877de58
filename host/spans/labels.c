#include "spans/labels.h"

#include "base/list.h"
#include "base/text_map.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define ANY_CATEGORY UINT32_MAX
#define UNKNOWN_CATEGORY "(unknown)"

void swl_labels_start(struct swl_labels *labels, const char *name_glob, size_t *label_count,
                      size_t *category_count)
{
    labels->name_glob = name_glob;
    labels->label_count = label_count;
    labels->category_count = category_count;
}

/* SWL_MAP_NONE when memory is out. */
static uint32_t intern_category(struct swl_labels *labels, const char *text)
{
    uint32_t index = swl_map_get_text(&labels->category_places, text, 0);
    if (index != SWL_MAP_NONE)
        return index;
    index = (uint32_t)labels->categories.count;
    char **place = swl_array_push(&labels->categories);
    if (!place || !(*place = strdup(text)) ||
        !swl_map_put_text(&labels->category_places, text, 0, index))
        return SWL_MAP_NONE;
    *labels->category_count = labels->categories.count;
    return index;
}

/* A name such as "f[0]" is no glob for itself, and users will type it all the same. */
static bool matches(const char *glob, const char *text)
{
    return !glob || !strcmp(glob, text) || !fnmatch(glob, text, 0);
}

static bool is_selected(const struct swl_labels *labels, const struct swl_label *label)
{
    return matches(labels->name_glob, label->text) &&
           matches(labels->category_glob, label->category);
}

void swl_labels_select(struct swl_labels *labels, bool selects)
{
    labels->takes_all = !selects;
    for (size_t i = 0; i < labels->all.count; i++)
        labels->all.items[i]->left_out = selects && !is_selected(labels, labels->all.items[i]);
}

const struct swl_label *swl_labels_variant(struct swl_labels *labels, const struct swl_label *label,
                                           int64_t value)
{
    const size_t bytes = sizeof "-9223372036854775808";
    uint32_t index = swl_map_get(&labels->variant_places, label->index, (uint64_t)value);
    if (index != SWL_MAP_NONE)
        return labels->all.items[index];
    struct swl_label *variant = malloc(sizeof *variant + bytes);
    if (!variant || !swl_array_append(&labels->all, variant)) {
        free(variant);
        return NULL;
    }
    *variant = *label;
    memset(variant->notes, 0, sizeof variant->notes);
    variant->index = (uint32_t)labels->all.count - 1;
    variant->by = (char *)(variant + 1);
    snprintf((char *)(variant + 1), bytes, "%" PRId64, value);
    *labels->label_count = labels->all.count;
    labels->variant_count++;
    return swl_map_put(&labels->variant_places, label->index, (uint64_t)value, variant->index)
               ? variant
               : NULL;
}

static struct swl_label *add_label(struct swl_labels *labels, uint32_t category, const char *text)
{
    uint32_t index = (uint32_t)labels->all.count;
    uint32_t text_index = SWL_MIN(swl_map_get_text(&labels->places, text, ANY_CATEGORY), index);
    size_t bytes = strlen(text) + 1;
    struct swl_label *label = malloc(sizeof *label + bytes);
    if (!label || !swl_array_append(&labels->all, label)) {
        free(label);
        return NULL;
    }
    *label = (struct swl_label){
        .index = index,
        .category_index = category,
        .text = memcpy(label + 1, text, bytes),
        .category = labels->categories.items[category],
        .plain = labels->all.items[text_index],
        .work = labels->without_rates    ? SWL_NO_WORK
                : !strcmp(text, "flops") ? SWL_FLOPS
                : !strcmp(text, "bytes") ? SWL_BYTES
                                         : SWL_NO_WORK,
        .name_bit = (uint64_t)1 << index % SWL_NAME_BITS,
    };
    label->bits = label->name_bit | (uint64_t)1
                                        << (SWL_NAME_BITS + category % (64 - SWL_NAME_BITS));
    labels->any_matches |= is_selected(labels, label);
    label->left_out = !labels->takes_all && !is_selected(labels, label);
    *labels->label_count = labels->all.count;
    return swl_map_put_text(&labels->places, text, category, index) &&
                   swl_map_put_text(&labels->places, text, ANY_CATEGORY, text_index)
               ? label
               : NULL;
}

static const struct swl_label *intern(struct swl_labels *labels, const char *category_text,
                                      const char *text)
{
    uint32_t category = intern_category(labels, category_text);
    if (category == SWL_MAP_NONE)
        return NULL;
    uint32_t index = swl_map_get_text(&labels->places, text, category);
    return index == SWL_MAP_NONE ? add_label(labels, category, text) : labels->all.items[index];
}

const struct swl_label *swl_labels_own(struct swl_labels *labels, const char *text)
{
    return intern(labels, "swimlane", text);
}

bool swl_labels_join(struct swl_labels *labels, struct swl_labels *own)
{
    for (size_t i = 0; i < own->all.count; i++) {
        struct swl_label *label = own->all.items[i];
        label->common = intern(labels, label->category, label->text);
        if (label->common && label->by)
            label->common = swl_labels_variant(labels, label->common, strtoll(label->by, NULL, 10));
        if (!label->common)
            return false;
    }
    return true;
}

bool swl_label_is_masked(const struct swl_name_scope *scope, const struct swl_label *label)
{
    const char *recorded = scope->catalog->meta.categories;
    return recorded && strcmp(label->category, UNKNOWN_CATEGORY) != 0 &&
           !swl_list_has(recorded, label->category);
}

const struct swl_label *swl_labels_load(struct swl_labels *labels,
                                        const struct swl_name_scope *scope, uint32_t name)
{
    const char *text, *category;
    char placeholder[48];
    uint32_t table = name >> 16, number = name & 0xffff;
    if (!swl_catalog_name(scope->catalog, scope->epoch->device, scope->epoch->epoch, table, number,
                          &text, &category)) {
        snprintf(placeholder, sizeof placeholder, "(name %u of table %u)", number, table);
        text = placeholder;
        category = NULL;
    }
    return intern(labels, category ? category : UNKNOWN_CATEGORY, text);
}

void swl_labels_free(struct swl_labels *labels)
{
    for (size_t i = 0; i < labels->all.count; i++)
        free(labels->all.items[i]);
    for (size_t i = 0; i < labels->categories.count; i++)
        free(labels->categories.items[i]);
    free(labels->all.items);
    free(labels->categories.items);
    swl_map_free(&labels->places);
    swl_map_free(&labels->category_places);
    swl_map_free(&labels->variant_places);
}
