/* Formats a region whose memory the device owns. */
#include "swl_slots.h"

#define HEADER_WORDS (sizeof(struct swl_region_header) / 4)
#define REQUIRED_WORD (offsetof(struct swl_region_header, required_features) / 4)
#define OPTIONAL_WORD (offsetof(struct swl_region_header, optional_features) / 4)

union planned_header {
    struct swl_region_header header;
    uint32_t words[HEADER_WORDS];
};

SWL_PRIVATE bool is_formatted_as(const uint32_t *words, const union planned_header *plan)
{
    for (uint32_t i = 0; i < HEADER_WORDS; i++)
        if (i != OPTIONAL_WORD && swl_port_load(&words[i]) != plan->words[i])
            return false;
    return true;
}

SWL_PRIVATE void store_magic(uint32_t *words, uint32_t magic)
{
    swl_port_store(words, magic);
    swl_port_write_back(words, 4);
    swl_port_release();
}

SWL_PUBLIC __attribute__((noinline)) int
swl_region_format_with(void *memory, size_t bytes, const struct swl_layout *layout,
                       const struct swl_region_options *options)
{
    uint32_t full = options ? options->full : 0;
    union planned_header plan;
    uint32_t *words = (uint32_t *)memory;
    if (!memory)
        return SWL_NO_REGION;
    if ((options && options->size != sizeof *options) || full > SWL_FULL_OVERWRITE ||
        !swl_layout_plan(layout, &plan.header) ||
        ((uintptr_t)memory & (plan.header.line_bytes - 1)))
        return SWL_BAD_LAYOUT;
    if (swl_region_bytes(&plan.header) > bytes)
        return SWL_TOO_SMALL;
    swl_port_invalidate(words, sizeof plan);
    if (full == SWL_FULL_OVERWRITE)
        plan.header.required_features = SWL_FEATURE_OVERWRITE;
    else if (!full && swl_port_load(words) == SWL_REGION_MAGIC)
        plan.header.required_features =
            swl_port_load(&words[REQUIRED_WORD]) & SWL_FEATURE_OVERWRITE;
    if (is_formatted_as(words, &plan))
        return SWL_OK;

    store_magic(words, 0);
    for (uint32_t i = 1; i < plan.header.tables_offset / 4; i++)
        swl_port_store(&words[i], i < HEADER_WORDS ? plan.words[i] : 0);
    swl_port_write_back(words, plan.header.tables_offset);
    /* The header and the empty slots land before the magic. Pairs with swl_geometry_read(). */
    swl_port_release();
    store_magic(words, SWL_REGION_MAGIC);
    return SWL_OK;
}

SWL_PUBLIC int swl_region_format(void *memory, size_t bytes, const struct swl_layout *layout)
{
    return swl_region_format_with(memory, bytes, layout, NULL);
}
