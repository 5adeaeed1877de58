#include "capture/json_form.h"

#include "capture/format.h"
#include "swl_region.h"

const char *const swl_chunk_type_words[] = { "", "meta",  "markers", "facts",
                                             "", "pulse", "end",     NULL };

const char *const swl_entry_kind_words[] = {
    "",    "begin",   "end",  "keyed_begin", "keyed_end", "instant", "counter", "link",
    "arg", "context", "loss", "wait",        "window",    "gap",     "span",    NULL,
};

const char *const swl_fact_source_words[] = { "direct", "poll", "passive", "imported", NULL };

const char *const swl_entry_key_words[] = {
    "kind",        "name",        "task",        "ticks", "end_ticks", "value",
    "target_task", "source_lane", "target_lane", "owner", "table",     "depth",
    "lost",        "after_ns",    "by_ns",       "bytes", NULL,
};

/* The others are counts. */
const enum swl_field_type swl_entry_key_types[SWL_ENTRY_KEYS] = {
    [SWL_KEY_KIND] = SWL_FIELD_CHOICE,   [SWL_KEY_TASK] = SWL_FIELD_TICKS,
    [SWL_KEY_TICKS] = SWL_FIELD_TICKS,   [SWL_KEY_END_TICKS] = SWL_FIELD_TICKS,
    [SWL_KEY_VALUE] = SWL_FIELD_LENGTH,  [SWL_KEY_TARGET_TASK] = SWL_FIELD_TICKS,
    [SWL_KEY_AFTER_NS] = SWL_FIELD_TIME, [SWL_KEY_BY_NS] = SWL_FIELD_TIME,
};

const enum swl_entry_key swl_entry_value_keys[SWL_ENTRY_SPAN + 1][3] = {
    [SWL_ENTRY_COUNTER] = { SWL_KEY_VALUE },
    [SWL_ENTRY_LINK] = { SWL_KEY_TARGET_TASK, SWL_KEY_SOURCE_LANE, SWL_KEY_TARGET_LANE },
    [SWL_ENTRY_ARG] = { SWL_KEY_VALUE, SWL_KEY_OWNER },
    [SWL_ENTRY_CONTEXT] = { SWL_KEY_TABLE, SWL_KEY_DEPTH },
    [SWL_ENTRY_LOSS] = { SWL_KEY_LOST },
    [SWL_ENTRY_WAIT] = { SWL_KEY_END_TICKS },
    [SWL_ENTRY_WINDOW] = { SWL_KEY_AFTER_NS, SWL_KEY_BY_NS },
    [SWL_ENTRY_GAP] = { SWL_KEY_BYTES },
    [SWL_ENTRY_SPAN] = { SWL_KEY_END_TICKS },
};

#define MARKERS(member, ...) SWL_FIELD(#member, swl_markers_header, member, __VA_ARGS__)
#define FACTS(member, ...) SWL_FIELD(#member, swl_facts_header, member, __VA_ARGS__)

const struct swl_field swl_markers_header_fields[] = {
    MARKERS(device, SWL_FIELD_COUNT, .required = true, .most = SWL_MAX_DEVICES - 1),
    MARKERS(epoch, SWL_FIELD_COUNT, .required = true, .most = SWL_MAX_EPOCHS - 1),
    MARKERS(lane, SWL_FIELD_COUNT, .required = true, .most = SWL_MAX_LANES - 1),
    MARKERS(index, SWL_FIELD_COUNT, .required = true),
    MARKERS(carried, SWL_FIELD_COUNT, .required = true),
    MARKERS(markers, SWL_FIELD_COUNT, .required = true),
    MARKERS(first_ticks, SWL_FIELD_TICKS, .required = true),
    MARKERS(last_ticks, SWL_FIELD_TICKS, .required = true),
    MARKERS(kept, SWL_FIELD_COUNT, .required = true),
    MARKERS(lost, SWL_FIELD_COUNT, .required = true),
    MARKERS(drained_ns, SWL_FIELD_TIME, .required = true),
    MARKERS(lost_args, SWL_FIELD_COUNT, .sparse = true),
    MARKERS(launch, SWL_FIELD_COUNT, .sparse = true),
    MARKERS(flags, SWL_FIELD_FLAGS, .required = true,
            SWL_WORDS("open", "batched", "unpublished", "dropping", "uncounted", "shares", "", "",
                      "keyed_ends", "links", "carry_partial", "after_keyed", "lost_end")),
    MARKERS(least_depth, SWL_FIELD_COUNT, .sparse = true),
    MARKERS(dropped_open, SWL_FIELD_COUNT, .sparse = true),
    MARKERS(dropped_name, SWL_FIELD_OPTIONAL),
    MARKERS(dropped_table, SWL_FIELD_COUNT, .sparse = true),
    MARKERS(dropped_has_task, SWL_FIELD_BOOL, .sparse = true),
    MARKERS(dropped_ticks, SWL_FIELD_TICKS, .sparse = true),
    MARKERS(dropped_task, SWL_FIELD_TICKS, .sparse = true),
    { 0 },
};

const struct swl_field swl_facts_header_fields[] = {
    FACTS(device, SWL_FIELD_COUNT, .required = true, .most = SWL_MAX_DEVICES - 1),
    FACTS(epoch, SWL_FIELD_COUNT, .required = true, .most = SWL_MAX_EPOCHS - 1),
    FACTS(counter, SWL_FIELD_COUNT, .required = true, .most = SWL_MAX_LANES - 1),
    { 0 },
};
