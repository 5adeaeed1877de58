#include "capture/identity.h"

#include "base/array.h"
#include "capture/reader.h"
#include "json/value.h"

#include <string.h>
#include <xxhash.h>

/* Leaves `*record` NULL unless the first chunk is sound. `meta` borrows from it. */
static int read_first(struct swl_part *part, json_t **record, struct swl_capture_meta *meta,
                      struct swl_error *error)
{
    struct swl_reader *reader;
    struct swl_chunk chunk;
    struct swl_payload payload;
    struct swl_meta parsed;
    json_t *json = NULL;
    int rc = swl_reader_open(part, &reader, error);
    if (rc < 0)
        return rc;
    part->fingerprint = swl_reader_fingerprint(reader);
    if ((rc = swl_reader_next(reader, &chunk, error)) > 0 && chunk.header.type == SWL_CHUNK_META &&
        (rc = swl_reader_load(reader, &chunk, &payload, error)) > 0)
        rc = swl_json_parse(payload.at, (size_t)(payload.end - payload.at), &json, error);
    swl_reader_close(reader);
    if (json && swl_meta_parse(json, NULL, &parsed, error) == 0 &&
        parsed.kind == SWL_META_CAPTURE) {
        *meta = parsed.capture;
        *record = json_incref(json);
    }
    json_decref(json);
    return SWL_MIN(rc, 0);
}

int swl_part_identify(struct swl_part *part, uint64_t *id, struct swl_error *error)
{
    struct swl_capture_meta meta;
    json_t *record = NULL;
    int rc = read_first(part, &record, &meta, error);
    if (record) {
        const char *text = meta.id ? meta.id : "";
        *id = XXH3_64bits(text, strlen(text)) | 1;
        part->number = meta.part;
    }
    json_decref(record);
    return rc;
}

json_t *swl_part_describe(struct swl_part *part, struct swl_capture_meta *meta)
{
    struct swl_error ignored;
    json_t *record = NULL;
    read_first(part, &record, meta, &ignored);
    return record;
}
