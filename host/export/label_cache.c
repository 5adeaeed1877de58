#include "export/label_cache.h"

#include <stdio.h>
#include <stdlib.h>

void swl_label_cache_print(struct swl_label_cache *cache, const struct swl_label *label,
                           struct swl_output *output)
{
    if (!swl_array_reserve(&cache->known, (size_t)label->index + 1)) {
        swl_output_fail_memory(output);
        return;
    }
    struct swl_cached_label *known = &cache->known.items[label->index];
    if (!known->text) {
        if (!(known->text = cache->format(label))) {
            swl_output_fail_memory(output);
            return;
        }
        known->length = strlen(known->text);
    }
    swl_output_bytes(output, known->text, known->length);
}

void swl_label_cache_free(struct swl_label_cache *cache)
{
    for (size_t i = 0; i < cache->known.capacity; i++)
        free(cache->known.items[i].text);
    free(cache->known.items);
}
