#include "json/writer.h"

#include "base/text.h"

#include <math.h>

static int put_bytes(const char *bytes, size_t length, void *output)
{
    swl_output_bytes(output, bytes, length);
    return 0;
}

/* ASCII alone, so that no name can hold a control that a terminal would obey. */
static void put_value(struct swl_document *document, json_t *value)
{
    size_t flags = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9);
    if (!value || json_dump_callback(value, put_bytes, document->output, flags) < 0)
        swl_output_fail_memory(document->output);
    json_decref(value);
}

static void end_list(struct swl_document *document)
{
    if (document->in_list)
        swl_output_text(document->output, document->has_rows ? "\n  ]" : "]");
    document->in_list = document->has_rows = false;
}

static void put_key(struct swl_document *document, const char *key)
{
    end_list(document);
    swl_output_format(document->output, "%c\n  \"%s\": ", document->has_members ? ',' : '{', key);
    document->has_members = true;
}

void swl_document_member(struct swl_document *document, const char *key, json_t *value)
{
    put_key(document, key);
    put_value(document, value);
}

void swl_document_list(struct swl_document *document, const char *key)
{
    put_key(document, key);
    swl_output_text(document->output, "[");
    document->in_list = true;
}

void swl_document_row(struct swl_document *document, json_t *row)
{
    swl_output_text(document->output, document->has_rows ? ",\n    " : "\n    ");
    put_value(document, row);
    document->has_rows = true;
}

void swl_document_end(struct swl_document *document)
{
    end_list(document);
    swl_output_text(document->output, "\n}\n");
}

json_t *swl_json_join(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *swl_json_append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

json_t *swl_json_integer_if(bool known, int64_t value)
{
    return known ? json_integer(value) : json_null();
}

json_t *swl_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *swl_json_bytes(const char *text)
{
    return text ? swl_json_text(text, strlen(text)) : json_null();
}

json_t *swl_json_rank(const struct swl_timeline_rank *rank)
{
    return json_pack("{sI so}", "capture", (json_int_t)rank->index, "rank",
                     swl_json_integer_if(rank->meta.rank >= 0, rank->meta.rank));
}

json_t *swl_json_device(const struct swl_timeline_device *device)
{
    return swl_json_join(swl_json_rank(device->rank),
                         json_pack("{sI}", "device", (json_int_t)device->meta.device));
}

json_t *swl_json_lane(const struct swl_timeline_lane *lane)
{
    return swl_json_join(swl_json_device(lane->device),
                         json_pack("{sI}", "lane", (json_int_t)lane->meta.lane));
}

json_t *swl_json_capture(const struct swl_timeline_rank *rank)
{
    return swl_json_join(swl_json_rank(rank),
                         json_pack("{so so}", "path", swl_json_bytes(rank->path), "host",
                                   swl_json_bytes(rank->meta.host_name)));
}

json_t *swl_json_span(const struct swl_span_id *span)
{
    return json_pack("{ss ss so}", "category", span->label->category, "name", span->label->text,
                     "task", span->has_task ? swl_json_u64(span->task) : json_null());
}
