/*
 * Writes a report as one JSON object, a member or a row of a list at a time, so that it is never
 * in memory whole. Each call takes over its JSON value; NULL fails the output for want of memory.
 */
#ifndef SWL_JSON_WRITER_H
#define SWL_JSON_WRITER_H

#include "base/output.h"
#include "report/place.h"

/* Zeroed but for `output`, it is ready. */
struct swl_document {
    struct swl_output *output;
    bool has_members, in_list, has_rows;
};

void swl_document_member(struct swl_document *document, const char *key, json_t *value);

/* Starts a member that is a list. It lasts until the next member. */
void swl_document_list(struct swl_document *document, const char *key);
void swl_document_row(struct swl_document *document, json_t *row);

void swl_document_end(struct swl_document *document);

/* Adds the members of `more` to `object` and returns that. Takes over both. */
json_t *swl_json_join(json_t *object, json_t *more);

/* Likewise adds one item to a list. */
json_t *swl_json_append(json_t *list, json_t *item);

/* These give null for what is not known. */
json_t *swl_json_integer_if(bool known, int64_t value);
json_t *swl_json_number(double value);    /* unless it is finite */
json_t *swl_json_bytes(const char *text); /* if NULL; it need not be UTF-8 */

/* The members that say where: capture and rank; then device; then lane. */
json_t *swl_json_rank(const struct swl_timeline_rank *rank);
json_t *swl_json_device(const struct swl_timeline_device *device);
json_t *swl_json_lane(const struct swl_timeline_lane *lane);

/* Those of the rank, with its path and its host. */
json_t *swl_json_capture(const struct swl_timeline_rank *rank);

/* The members category, name and task. */
json_t *swl_json_span(const struct swl_span_id *span);

#endif
