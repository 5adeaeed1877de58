/* Writes JSON of any size to an output. */
#ifndef SWL_JSON_WRITER_H
#define SWL_JSON_WRITER_H

#include "base/output.h"
#include "json/value.h"

/* Takes over `value`; NULL counts as out of memory. */
void swl_json_print(struct swl_output *output, json_t *value, enum swl_json_style style);

/* Any bytes as a string with its quotes, for exports too large to be built as values. */
char *swl_json_quote(const char *text);
void swl_output_json_text(struct swl_output *output, const char *text);

/* One object, written a member or a row at a time. Zeroed but for `output`, it is ready. */
struct swl_document {
    struct swl_output *output;
    bool has_members, in_list, has_rows;
};

void swl_document_member(struct swl_document *document, const char *key, json_t *value);

/* Starts a member that is a list. It lasts until the next member. */
void swl_document_list(struct swl_document *document, const char *key);
void swl_document_row(struct swl_document *document, json_t *row);

void swl_document_end(struct swl_document *document);

#endif
