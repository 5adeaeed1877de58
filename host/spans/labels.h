/* From a marker's table and number to its label, and whether the user wants it. */
#ifndef SWL_SPANS_LABELS_H
#define SWL_SPANS_LABELS_H

#include "base/array.h"
#include "base/hot.h"
#include "base/map.h"
#include "capture/catalog.h"
#include "spans/span.h"

struct swl_labels {
    const char *category_glob;
    const char *name_glob;                /* NULL = all */
    size_t *label_count, *category_count; /* kept current */
    SWL_ARRAY(struct swl_label *) all;
    SWL_ARRAY(char *) categories;
    struct swl_map places, category_places;
    struct swl_map variant_places; /* label, value -> all */
    size_t variant_count;
    bool any_matches, takes_all;
    bool without_rates; /* no argument counts as work */
};

/* Where a track's names come from. */
struct swl_name_scope {
    const struct swl_catalog *catalog;
    const struct swl_epoch_meta *epoch;
    uint32_t serial; /* the same for the same epoch of the same device and rank */
};

void swl_labels_start(struct swl_labels *labels, const char *name_glob, size_t *label_count,
                      size_t *category_count);

/* These two return NULL when memory is out. A name is its table << 16 | its number. */
const struct swl_label *swl_labels_load(struct swl_labels *labels,
                                        const struct swl_name_scope *scope, uint32_t name);
/* One that no table holds. */
const struct swl_label *swl_labels_own(struct swl_labels *labels, const char *text);

/* A label like that one, for its spans with one value of an argument. NULL when memory is out. */
const struct swl_label *swl_labels_variant(struct swl_labels *labels, const struct swl_label *label,
                                           int64_t value);

/* Takes in another thread's labels, and gives each its `common`. False when memory is out. */
bool swl_labels_join(struct swl_labels *labels, struct swl_labels *own);

/* Sets whether the globs leave labels out. At first they do. */
void swl_labels_select(struct swl_labels *labels, bool selects);

/* A name's key in the cache is this plus its number. The low bits spread the tables over it. */
static inline uint64_t swl_name_cache_base(const struct swl_name_scope *scope, uint32_t table)
{
    uint64_t which = ((uint64_t)scope->serial + 1) << 16 | table;
    return which << 17 | (which * 0x9e3779b97f4a7c15u >> 50);
}

/* Whether the runner had switched its category off. */
bool swl_label_is_masked(const struct swl_name_scope *scope, const struct swl_label *label);

void swl_labels_free(struct swl_labels *labels);

#endif
