#include "capture/identity.h"

#include "base/array.h"
#include "capture/meta.h"
#include "capture/reader.h"
#include "json/value.h"

#include <string.h>
#include <xxhash.h>

static int read_identity(struct swl_reader *reader, struct swl_part *part, uint64_t *id,
                         struct swl_error *error)
{
    struct swl_chunk chunk;
    struct swl_payload payload;
    struct swl_meta meta;
    json_t *record = NULL;
    int rc = swl_reader_next(reader, &chunk, error);
    if (rc > 0 && chunk.header.type == SWL_CHUNK_META &&
        (rc = swl_reader_load(reader, &chunk, &payload, error)) > 0)
        rc = swl_json_parse(payload.at, (size_t)(payload.end - payload.at), &record, error);
    if (record && swl_meta_parse(record, NULL, &meta, error) == 0 &&
        meta.kind == SWL_META_CAPTURE) {
        const char *text = meta.capture.id ? meta.capture.id : "";
        *id = XXH3_64bits(text, strlen(text)) | 1;
        part->number = meta.capture.part;
    }
    json_decref(record);
    return SWL_MIN(rc, 0);
}

int swl_part_identify(struct swl_part *part, uint64_t *id, struct swl_error *error)
{
    struct swl_reader *reader;
    int rc = swl_reader_open(part, &reader, error);
    if (rc < 0)
        return rc;
    part->fingerprint = swl_reader_fingerprint(reader);
    rc = read_identity(reader, part, id, error);
    swl_reader_close(reader);
    return rc;
}
