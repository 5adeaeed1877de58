/* JSON values in memory. What makes one returns a new reference, or NULL when memory is out. */
#ifndef SWL_JSON_VALUE_H
#define SWL_JSON_VALUE_H

#include "base/error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define SWL_EXACT_IN_DOUBLE (INT64_C(1) << 53)

/* All but the last are ASCII, so that no name can hold a control that a terminal would obey. */
enum swl_json_style {
    SWL_JSON_LINE = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9),
    SWL_JSON_INDENTED = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15),
    SWL_JSON_MEMBERS = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_EMBED, /* without the braces */
    SWL_JSON_STORED = JSON_COMPACT,
};

/*
 * One value to text and back. These two stand apart from the reader and the writer, so that the
 * recording library needs neither yajl nor zlib. The first takes over `value`, and the caller frees
 * the text. The second gives NULL for what is not valid, and fails only for want of memory.
 */
char *swl_json_format(json_t *value, enum swl_json_style style);
int swl_json_parse(const void *text, size_t bytes, json_t **out, struct swl_error *error);

/* A string. Bytes that are no UTF-8 are spelled \xNN. */
json_t *swl_json_text(const char *bytes, size_t length);

/* A string of decimal digits: the form of ticks, absolute times and task ids. */
json_t *swl_json_u64(uint64_t value);
json_t *swl_json_i64(int64_t value);

/* Adds the members of `more` to `object` and returns that. Takes over both. */
json_t *swl_json_join(json_t *object, json_t *more);

/* Likewise adds one item to a list. */
json_t *swl_json_append(json_t *list, json_t *item);

/* These give null for what is not known. */
json_t *swl_json_integer_if(bool known, int64_t value);
json_t *swl_json_number(double value);    /* unless it is finite */
json_t *swl_json_bytes(const char *text); /* if NULL; it need not be UTF-8 */

/* Takes 5, 5.0 and "5" alike: tools that save JSON make one of another, and so do users. */
bool swl_json_whole(const json_t *json, int64_t *value);

/* The pool's one copy of a UTF-8 text, or NULL when memory is out. */
const char *swl_pool_text(json_t *pool, const char *text);

/* The place of `word` among `words`, or -1. */
int swl_word_index(const char *const *words, const char *word);

#endif
