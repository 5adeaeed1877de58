/* The words of a capture's lossless JSON form, for its writer and its reader alike. */
#ifndef SWL_CAPTURE_JSON_FORM_H
#define SWL_CAPTURE_JSON_FORM_H

#include "capture/entry.h"
#include "json/fields.h"

#define SWL_JSON_FORM "swimlane-capture"

enum swl_entry_key {
    SWL_KEY_KIND,
    SWL_KEY_NAME,
    SWL_KEY_TASK,
    SWL_KEY_TICKS,
    SWL_KEY_END_TICKS,
    SWL_KEY_VALUE,
    SWL_KEY_TARGET_TASK,
    SWL_KEY_SOURCE_LANE,
    SWL_KEY_TARGET_LANE,
    SWL_KEY_OWNER,
    SWL_KEY_TABLE,
    SWL_KEY_DEPTH,
    SWL_KEY_LOST,
    SWL_KEY_AFTER_NS,
    SWL_KEY_BY_NS,
    SWL_KEY_BYTES,
    SWL_ENTRY_KEYS,
};

/* The lists of words end with NULL, and follow their enums. */
extern const char *const swl_chunk_type_words[];
extern const char *const swl_entry_kind_words[];
extern const char *const swl_fact_source_words[];
extern const char *const swl_entry_key_words[];

extern const enum swl_field_type swl_entry_key_types[SWL_ENTRY_KEYS];

/* For each kind of entry, the keys of its values. */
extern const enum swl_entry_key swl_entry_value_keys[SWL_ENTRY_SPAN + 1][3];

static inline bool swl_entry_is_named(enum swl_entry_kind kind)
{
    return kind < SWL_ENTRY_CONTEXT || kind == SWL_ENTRY_SPAN;
}

extern const struct swl_field swl_markers_header_fields[];
extern const struct swl_field swl_facts_header_fields[];

#endif
