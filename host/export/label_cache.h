/* Each label's text as one format writes it, worked out once. Zeroed but for `format`, it is empty.
 */
#ifndef SWL_EXPORT_LABEL_CACHE_H
#define SWL_EXPORT_LABEL_CACHE_H

#include "base/array.h"
#include "base/output.h"
#include "timeline/event.h"

struct swl_cached_label {
    char *text;
    size_t length;
};

struct swl_label_cache {
    char *(*format)(const struct swl_label *label); /* a new string, or NULL when memory is out */
    SWL_ARRAY(struct swl_cached_label) known;
};

void swl_label_cache_print(struct swl_label_cache *cache, const struct swl_label *label,
                           struct swl_output *output);

void swl_label_cache_free(struct swl_label_cache *cache);

#endif
