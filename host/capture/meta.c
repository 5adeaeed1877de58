#include "capture/meta.h"

#include "capture/format.h"
#include "swl_region.h"
#include "json/fields.h"

#include <string.h>

#define DEVICE(object)                                                     \
    SWL_FIELD("device", object, device, SWL_FIELD_COUNT, .required = true, \
              .most = SWL_MAX_DEVICES - 1)
#define EPOCH(key, object, member) \
    SWL_FIELD(key, object, member, SWL_FIELD_COUNT, .required = true, .most = SWL_MAX_EPOCHS - 1)

static const struct swl_field capture_fields[] = {
    SWL_FIELD("id", swl_capture_meta, id, SWL_FIELD_TEXT),
    SWL_FIELD("part", swl_capture_meta, part, SWL_FIELD_COUNT),
    SWL_FIELD("run_id", swl_capture_meta, run_id, SWL_FIELD_TEXT),
    SWL_FIELD("rank", swl_capture_meta, rank, SWL_FIELD_OPTIONAL, .most = SWL_MAX_RANKS - 1),
    SWL_FIELD("world_size", swl_capture_meta, world_size, SWL_FIELD_OPTIONAL,
              .most = SWL_MAX_RANKS),
    SWL_FIELD("rank_source", swl_capture_meta, rank_source, SWL_FIELD_TEXT),
    SWL_FIELD("host_name", swl_capture_meta, host_name, SWL_FIELD_TEXT),
    { "clock_kind", .type = SWL_FIELD_CONSTANT, SWL_WORDS(SWL_HOST_CLOCK_KIND) },
    SWL_FIELD("clock_instance", swl_capture_meta, host_instance, SWL_FIELD_TEXT),
    SWL_FIELD("time_namespace_offset_ns", swl_capture_meta, time_namespace_offset_ns,
              SWL_FIELD_LENGTH),
    SWL_FIELD("labels", swl_capture_meta, labels, SWL_FIELD_TEXTS),
    SWL_FIELD("categories", swl_capture_meta, categories, SWL_FIELD_TEXT),
    SWL_FIELD("producer", swl_capture_meta, producer, SWL_FIELD_TEXT),
    SWL_FIELD("block", swl_capture_meta, block, SWL_FIELD_BOOL, .sparse = true),
    SWL_FIELD("agent", swl_capture_meta, agent, SWL_FIELD_TEXT),
    SWL_FIELD("attempt", swl_capture_meta, attempt, SWL_FIELD_COUNT, .sparse = true),
    SWL_FIELD("node", swl_capture_meta, node, SWL_FIELD_COUNT, .sparse = true),
    SWL_FIELD("node_count", swl_capture_meta, node_count, SWL_FIELD_COUNT, .sparse = true),
    SWL_FIELD("stated_times", swl_capture_meta, stated_times, SWL_FIELD_BOOL, .sparse = true),
    SWL_FIELD("trigger", swl_capture_meta, trigger, SWL_FIELD_TEXT),
    { 0 },
};

static const struct swl_field device_fields[] = {
    DEVICE(swl_device_meta),
    SWL_FIELD("name", swl_device_meta, name, SWL_FIELD_TEXT),
    SWL_FIELD("clock_kind", swl_device_meta, host_clock, SWL_FIELD_CHOICE, .required = true,
              .most = 1, SWL_WORDS(SWL_DEVICE_CLOCK_KIND, SWL_HOST_CLOCK_KIND)),
    { 0 },
};

static const struct swl_field epoch_fields[] = {
    DEVICE(swl_epoch_meta),
    EPOCH("epoch", swl_epoch_meta, epoch),
    SWL_FIELD("clock_instance", swl_epoch_meta, instance, SWL_FIELD_TEXT),
    SWL_FIELD("declared_hz", swl_epoch_meta, counter.declared_hz, SWL_FIELD_COUNT),
    SWL_FIELD("bits", swl_epoch_meta, counter.bits, SWL_FIELD_COUNT, .most = 64),
    SWL_FIELD("step_ticks", swl_epoch_meta, counter.step_ticks, SWL_FIELD_COUNT),
    SWL_FIELD("per_lane", swl_epoch_meta, counter.per_lane, SWL_FIELD_BOOL),
    SWL_FIELD("cause", swl_epoch_meta, cause, SWL_FIELD_CHOICE, .most = SWL_EPOCH_WIPE,
              SWL_WORDS("first", "reset", "wipe")),
    SWL_FIELD("seen_ns", swl_epoch_meta, seen.ns, SWL_FIELD_TIME),
    SWL_FIELD("untraced", swl_epoch_meta, untraced, SWL_FIELD_COUNT),
    SWL_FIELD("gpu", swl_epoch_meta, of_gpu, SWL_FIELD_BOOL, .sparse = true),
    SWL_FIELD("untraced_blocks", swl_epoch_meta, untraced_blocks, SWL_FIELD_COUNT, .sparse = true),
    SWL_FIELD("handover", swl_epoch_meta, handover, SWL_FIELD_CHOICE, .sparse = true,
              .most = SWL_HANDOVER_BROKEN, SWL_WORDS("none", "clean", "broken")),
    { 0 },
};

static const struct swl_field lane_fields[] = {
    DEVICE(swl_lane_meta),
    SWL_FIELD("lane", swl_lane_meta, lane, SWL_FIELD_COUNT, .required = true,
              .most = SWL_MAX_LANES - 1),
    SWL_FIELD("name", swl_lane_meta, name, SWL_FIELD_TEXT),
    SWL_FIELD(
        "role", swl_lane_meta, role, SWL_FIELD_CHOICE,
        SWL_WORDS("worker", "scheduler", "interrupt", "transfer", "host_thread", "annotation")),
    SWL_FIELD("tied", swl_lane_meta, tied, SWL_FIELD_BOOL, .sparse = true),
    SWL_FIELD("core", swl_lane_meta, core, SWL_FIELD_COUNT, .sparse = true,
              .most = SWL_MAX_CORES - 1),
    SWL_FIELD("evicted", swl_lane_meta, history.evicted, SWL_FIELD_COUNT, .sparse = true,
              .most = UINT32_MAX),
    SWL_FIELD("lapped", swl_lane_meta, history.lapped, SWL_FIELD_BOOL, .sparse = true),
    SWL_FIELD("frozen", swl_lane_meta, history.frozen, SWL_FIELD_BOOL, .sparse = true),
    { 0 },
};

static const struct swl_field names_fields[] = {
    DEVICE(swl_names_meta),
    SWL_FIELD("table", swl_names_meta, table, SWL_FIELD_COUNT, .required = true,
              .most = SWL_MAX_TABLES - 1),
    EPOCH("first_epoch", swl_names_meta, first_epoch),
    SWL_FIELD("last_epoch", swl_names_meta, last_epoch, SWL_FIELD_COUNT, .required = true),
    SWL_FIELD("first_name", swl_names_meta, first_name, SWL_FIELD_COUNT, .most = SWL_MAX_NAMES),
    SWL_FIELD("missing", swl_names_meta, missing, SWL_FIELD_COUNT),
    { 0 },
};

static const struct swl_field name_fields[] = {
    SWL_FIELD("text", swl_name_meta, text, SWL_FIELD_TEXT, .required = true),
    SWL_FIELD("category", swl_name_meta, category, SWL_FIELD_COUNT),
    { 0 },
};

static const struct swl_field clocks_fields[] = {
    SWL_FIELD("raw_ns", swl_clocks_meta, raw.ns, SWL_FIELD_TIME, .required = true),
    SWL_FIELD("monotonic_ns", swl_clocks_meta, monotonic_ns, SWL_FIELD_TIME, .required = true),
    SWL_FIELD("boot_ns", swl_clocks_meta, boot_ns, SWL_FIELD_TIME, .required = true),
    SWL_FIELD("wall_ns", swl_clocks_meta, wall_ns, SWL_FIELD_TIME, .required = true),
    { 0 },
};

static const struct swl_field device_end_fields[] = {
    DEVICE(swl_device_end_meta),
    SWL_FIELD("vanished", swl_device_end_meta, vanished, SWL_FIELD_BOOL),
    SWL_FIELD("detail", swl_device_end_meta, detail, SWL_FIELD_TEXT),
    { 0 },
};

static const struct swl_field end_fields[] = {
    SWL_FIELD("reason", swl_end_meta, reason, SWL_FIELD_TEXT),
    SWL_FIELD("job_status", swl_end_meta, job_status, SWL_FIELD_OPTIONAL, .most = INT32_MAX),
    SWL_FIELD("kept", swl_end_meta, kept, SWL_FIELD_COUNT),
    SWL_FIELD("lost", swl_end_meta, lost, SWL_FIELD_COUNT),
    SWL_FIELD("exact", swl_end_meta, exact, SWL_FIELD_BOOL),
    { 0 },
};

static const struct swl_field text_fields[] = {
    { "text", 0, sizeof(const char *), .type = SWL_FIELD_TEXT, .required = true },
    { 0 },
};

static const struct {
    const char *word;
    const struct swl_field *fields;
} kinds[SWL_META_UNKNOWN] = {
    [SWL_META_CAPTURE] = { "capture", capture_fields },
    [SWL_META_DEVICE] = { "device", device_fields },
    [SWL_META_EPOCH] = { "epoch", epoch_fields },
    [SWL_META_LANE] = { "lane", lane_fields },
    [SWL_META_NAMES] = { "names", names_fields },
    [SWL_META_CLOCKS] = { "clocks", clocks_fields },
    [SWL_META_DEVICE_END] = { "device_end", device_end_fields },
    [SWL_META_END] = { "end", end_fields },
    [SWL_META_DAMAGE] = { "damage", text_fields },
    [SWL_META_NOTE] = { "note", text_fields },
};

static json_t *record_json(enum swl_meta_kind kind, const void *meta)
{
    return swl_fields_write(json_pack("{ss}", "kind", kinds[kind].word), kinds[kind].fields, meta);
}

json_t *swl_text_meta_json(enum swl_meta_kind kind, const char *text)
{
    return record_json(kind, &text);
}

json_t *swl_capture_meta_json(const struct swl_capture_meta *meta)
{
    return record_json(SWL_META_CAPTURE, meta);
}

json_t *swl_device_meta_json(const struct swl_device_meta *meta)
{
    return record_json(SWL_META_DEVICE, meta);
}

json_t *swl_epoch_meta_json(const struct swl_epoch_meta *meta)
{
    return record_json(SWL_META_EPOCH, meta);
}

json_t *swl_lane_meta_json(const struct swl_lane_meta *meta)
{
    return record_json(SWL_META_LANE, meta);
}

json_t *swl_clocks_meta_json(const struct swl_clocks_meta *meta)
{
    return record_json(SWL_META_CLOCKS, meta);
}

json_t *swl_device_end_meta_json(const struct swl_device_end_meta *meta)
{
    return record_json(SWL_META_DEVICE_END, meta);
}

json_t *swl_end_meta_json(const struct swl_end_meta *meta)
{
    return record_json(SWL_META_END, meta);
}

json_t *swl_names_meta_json(const struct swl_names_meta *meta)
{
    json_t *record = record_json(SWL_META_NAMES, meta);
    json_t *categories = json_array(), *names = json_array();
    int rc = 0;
    for (uint32_t i = 0; i < meta->category_count; i++) {
        const char *text = meta->categories[i];
        rc |= json_array_append_new(categories,
                                    text ? swl_json_text(text, strlen(text)) : json_null());
    }
    for (uint32_t i = 0; i < meta->name_count; i++)
        rc |= json_array_append_new(names,
                                    swl_fields_write(json_object(), name_fields, &meta->names[i]));
    rc |= json_object_set_new(record, "categories", categories);
    rc |= json_object_set_new(record, "names", names);
    if (!rc)
        return record;
    json_decref(record);
    return NULL;
}

static int check_lists(const json_t *record, struct swl_names_meta *meta, struct swl_error *error)
{
    const json_t *names = json_object_get(record, "names");
    const json_t *categories = json_object_get(record, "categories");
    if (!json_is_array(names) || !json_is_array(categories))
        return swl_fail(error, SWL_ERROR_FORMAT, "\"names\" and \"categories\" must be lists");
    if (meta->first_name + json_array_size(names) > SWL_MAX_NAMES ||
        json_array_size(categories) > SWL_MAX_CATEGORIES)
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "a table is beyond the limit of %u names and %u categories", SWL_MAX_NAMES,
                        SWL_MAX_CATEGORIES);
    meta->name_count = (uint32_t)json_array_size(names);
    meta->category_count = (uint32_t)json_array_size(categories);
    int rc = 0;
    struct swl_name_meta name;
    for (uint32_t i = 0; i < meta->name_count && rc == 0; i++)
        rc = swl_fields_read(json_array_get(names, i), name_fields, &name, NULL, error);
    return rc;
}

int swl_meta_parse(const json_t *record, json_t *pool, struct swl_meta *meta,
                   struct swl_error *error)
{
    const char *word = json_string_value(json_object_get(record, "kind"));
    if (!word)
        return swl_fail(error, SWL_ERROR_FORMAT, "a record must be an object with a \"kind\"");
    memset(meta, 0, sizeof *meta);
    while (meta->kind < SWL_META_UNKNOWN && strcmp(word, kinds[meta->kind].word) != 0)
        meta->kind++;
    if (meta->kind == SWL_META_UNKNOWN)
        return 0;
    int rc = swl_fields_read(record, kinds[meta->kind].fields, &meta->capture, pool, error);
    return rc == 0 && meta->kind == SWL_META_NAMES ? check_lists(record, &meta->names, error) : rc;
}

struct swl_name_meta swl_meta_name(const json_t *record, uint32_t index)
{
    struct swl_name_meta name = { 0 };
    struct swl_error checked_already;
    swl_fields_read(json_array_get(json_object_get(record, "names"), index), name_fields, &name,
                    NULL, &checked_already);
    return name;
}

const char *swl_meta_category(const json_t *record, uint32_t index)
{
    return json_string_value(json_array_get(json_object_get(record, "categories"), index));
}
