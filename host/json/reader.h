/*
 * Reads JSON of any size piece by piece, as the caller asks for it. The first failure is kept,
 * with the file's name and the line; after it every call finds nothing, so loops end by themselves.
 */
#ifndef SWL_JSON_READER_H
#define SWL_JSON_READER_H

#include "base/error.h"
#include "json/tokens.h"
#include "json/value.h"

#define SWL_JSON_MAX_VALUES 262144 /* in one value, or in the members gathered of one object */

struct swl_json_in;

/* Reads `fd`, which stays the caller's, from its start, through gzip if need be. */
int swl_json_open(int fd, const char *path, struct swl_json_in **out, struct swl_error *error);

/* Likewise, but it opens the file, and closes it with the reader. */
int swl_json_open_path(const char *path, struct swl_json_in **out, struct swl_error *error);

/* The members of a file that `keys`, ending with NULL, name. A list may be of any length. */
int swl_json_load_members(const char *path, const char *const *keys, json_t **out,
                          struct swl_error *error);

/* Each fails, naming `what`, if the next value is of another type. Null is false, and no failure.
 */
bool swl_json_object(struct swl_json_in *in, const char *what);
bool swl_json_list(struct swl_json_in *in, const char *what);

/* For documents in which any value may be of another type: these skip it, and do not fail. */
enum swl_token_kind swl_json_next(struct swl_json_in *in); /* only looks */
bool swl_json_enter(struct swl_json_in *in, enum swl_token_kind kind);
const char *
swl_json_scalar(struct swl_json_in *in); /* a string or a number; "" for null; or NULL */

/* From now on strings need not be UTF-8. */
void swl_json_take_any_bytes(struct swl_json_in *in);

/* After a failure: whether the file just ends; and whether it does so between a list's items. */
bool swl_json_is_cut(const struct swl_json_in *in);
bool swl_json_lacks_only_end(const struct swl_json_in *in);

/* The next key, valid until the next call; or NULL, and the object is left. Take its value next. */
const char *swl_json_key(struct swl_json_in *in);

/*
 * The place among `keys`, which end with NULL, of the next key that is one of them, or -1 as the
 * object is left. `seen` starts at 0 and gains that bit; a key that comes twice is a failure.
 */
int swl_json_known_key(struct swl_json_in *in, const char *const *keys, uint32_t *seen);

/* Whether another item follows. If not, the list is left. */
bool swl_json_item(struct swl_json_in *in);

/* These take one whole value. A whole number may be quoted. */
void swl_json_skip(struct swl_json_in *in);
uint64_t swl_json_unsigned(struct swl_json_in *in, const char *what);
int64_t swl_json_signed(struct swl_json_in *in, const char *what);
const char *swl_json_string(struct swl_json_in *in, const char *what); /* valid like a key; or "" */
/* A new reference, or NULL. An integer too large for jansson becomes a string. */
json_t *swl_json_value(struct swl_json_in *in);

/* Gathers chosen members: puts the value of `key`, which has just been read, in `parent`. */
void swl_json_begin_members(struct swl_json_in *in);
void swl_json_member(struct swl_json_in *in, json_t *parent, const char *key);

void swl_json_fail_repeated(struct swl_json_in *in, const char *key);
void swl_json_fail(struct swl_json_in *in, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails if `rc` is negative, with the message that the call left in the reader's `error`. */
bool swl_json_check(struct swl_json_in *in, int rc);

int swl_json_status(const struct swl_json_in *in);

/* Checks that nothing follows the document, frees the reader, and returns its status. */
int swl_json_finish(struct swl_json_in *in);

void swl_json_close(struct swl_json_in *in);

#endif
