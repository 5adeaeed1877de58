#include "json/reader.h"

#include "base/quantity.h"
#include "base/text.h"
#include "json/tokens.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct swl_json_in {
    struct swl_tokens *tokens;
    const char *path;
    struct swl_error *error;
    int status;
    size_t held_values, held_bytes; /* in the value or the members being gathered */
};

/* Takes over `fd`. */
static int open_on(int fd, const char *path, struct swl_json_in **out, struct swl_error *error)
{
    struct swl_tokens *tokens = swl_tokens_open(fd);
    if (!tokens || !(*out = malloc(sizeof **out))) {
        swl_tokens_close(tokens);
        return swl_fail_memory(error);
    }
    **out = (struct swl_json_in){ .tokens = tokens, .path = path, .error = error };
    return 0;
}

int swl_json_open(int fd, const char *path, struct swl_json_in **out, struct swl_error *error)
{
    int copy = lseek(fd, 0, SEEK_SET) < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return swl_fail(error, SWL_ERROR_SYSTEM, "%s: cannot read it: %s", path, strerror(errno));
    return open_on(copy, path, out, error);
}

int swl_json_open_path(const char *path, struct swl_json_in **out, struct swl_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "%s: cannot open it: %s; check the path and its permissions", path,
                        strerror(errno));
    return open_on(fd, path, out, error);
}

bool swl_json_check(struct swl_json_in *in, int rc)
{
    if (rc < 0 && !in->status) {
        uint64_t line, column;
        swl_tokens_place(in->tokens, &line, &column);
        char subject[sizeof in->error->message];
        snprintf(subject, sizeof subject, "%s: line %" PRIu64 ", column %" PRIu64, in->path, line,
                 column);
        swl_error_name(in->error, subject);
        in->status = rc;
    }
    return !in->status;
}

void swl_json_fail(struct swl_json_in *in, int code, const char *format, ...)
{
    if (in->status)
        return;
    va_list arguments;
    va_start(arguments, format);
    in->error->code = code;
    vsnprintf(in->error->message, sizeof in->error->message, format, arguments);
    va_end(arguments);
    swl_json_check(in, code);
}

int swl_json_status(const struct swl_json_in *in)
{
    return in->status;
}

static struct swl_token peek(struct swl_json_in *in)
{
    struct swl_token token = { SWL_TOKEN_NONE, "", 0 };
    if (!in->status)
        swl_json_check(in, swl_tokens_peek(in->tokens, &token, in->error));
    return token;
}

static struct swl_token take(struct swl_json_in *in)
{
    struct swl_token token = peek(in);
    swl_tokens_take(in->tokens);
    return token;
}

static bool enter(struct swl_json_in *in, enum swl_token_kind kind, const char *what)
{
    enum swl_token_kind found = take(in).kind;
    if (found != kind && found != SWL_TOKEN_NULL)
        swl_json_fail(in, SWL_ERROR_FORMAT, "%s must be %s", what,
                      kind == SWL_TOKEN_LIST ? "a list" : "an object");
    return found == kind;
}

bool swl_json_object(struct swl_json_in *in, const char *what)
{
    return enter(in, SWL_TOKEN_OBJECT, what);
}

bool swl_json_list(struct swl_json_in *in, const char *what)
{
    return enter(in, SWL_TOKEN_LIST, what);
}

enum swl_token_kind swl_json_next(struct swl_json_in *in)
{
    return peek(in).kind;
}

bool swl_json_enter(struct swl_json_in *in, enum swl_token_kind kind)
{
    if (peek(in).kind == kind)
        return enter(in, kind, "");
    swl_json_skip(in);
    return false;
}

const char *swl_json_scalar(struct swl_json_in *in)
{
    struct swl_token token = peek(in);
    if (token.kind != SWL_TOKEN_STRING && token.kind != SWL_TOKEN_NUMBER &&
        token.kind != SWL_TOKEN_NULL) {
        swl_json_skip(in);
        return NULL;
    }
    swl_tokens_take(in->tokens);
    return token.text;
}

void swl_json_take_any_bytes(struct swl_json_in *in)
{
    swl_tokens_take_any_bytes(in->tokens);
}

bool swl_json_is_cut(const struct swl_json_in *in)
{
    return swl_tokens_are_cut(in->tokens);
}

bool swl_json_lacks_only_end(const struct swl_json_in *in)
{
    return swl_tokens_lack_only_end(in->tokens);
}

const char *swl_json_key(struct swl_json_in *in)
{
    struct swl_token token = take(in);
    return token.kind == SWL_TOKEN_STRING ? token.text : NULL;
}

void swl_json_fail_repeated(struct swl_json_in *in, const char *key)
{
    swl_json_fail(in, SWL_ERROR_FORMAT, "\"%s\" comes twice in one object; keep the right one",
                  key);
}

int swl_json_known_key(struct swl_json_in *in, const char *const *keys, uint32_t *seen)
{
    for (const char *key; (key = swl_json_key(in));) {
        int index = swl_word_index(keys, key);
        if (index < 0 || peek(in).kind == SWL_TOKEN_NULL) {
            swl_json_skip(in);
        } else if (*seen >> index & 1) {
            swl_json_fail_repeated(in, keys[index]);
        } else {
            *seen |= 1u << index;
            return index;
        }
    }
    return -1;
}

bool swl_json_item(struct swl_json_in *in)
{
    enum swl_token_kind kind = peek(in).kind;
    if (kind == SWL_TOKEN_CLOSE)
        take(in);
    return kind != SWL_TOKEN_CLOSE && kind != SWL_TOKEN_NONE;
}

void swl_json_skip(struct swl_json_in *in)
{
    enum swl_token_kind kind;
    int depth = 0;
    do {
        kind = take(in).kind;
        depth += (kind == SWL_TOKEN_OBJECT || kind == SWL_TOKEN_LIST) - (kind == SWL_TOKEN_CLOSE);
    } while (depth > 0 && kind != SWL_TOKEN_NONE);
}

static json_t *number_json(struct swl_token token)
{
    int64_t whole;
    if (swl_parse_signed(token.text, &whole))
        return json_integer(whole);
    json_t *real = json_loads(token.text, JSON_DECODE_ANY, NULL);
    return real ? real : json_string(token.text);
}

/* What is not plain digits may yet be a whole number, such as 5.0 or 1e3. */
static int64_t spelled_otherwise(struct swl_json_in *in, struct swl_token token, const char *what,
                                 bool is_signed)
{
    json_t *number = token.kind == SWL_TOKEN_NUMBER ? number_json(token) : NULL;
    int64_t value = 0;
    if (!swl_json_whole(number, &value) || (value < 0 && !is_signed))
        swl_json_fail(in, SWL_ERROR_FORMAT,
                      "%s must be a whole number %s, written with all its digits%s%.*s", what,
                      is_signed ? "of 64 bits" : "from 0 to 2^64 - 1", *token.text ? ", not " : "",
                      swl_text_fit(token.text, 40), token.text);
    json_decref(number);
    return in->status ? 0 : value;
}

uint64_t swl_json_unsigned(struct swl_json_in *in, const char *what)
{
    struct swl_token token = take(in);
    uint64_t value;
    return swl_parse_count(token.text, &value)
               ? value
               : (uint64_t)spelled_otherwise(in, token, what, false);
}

int64_t swl_json_signed(struct swl_json_in *in, const char *what)
{
    struct swl_token token = take(in);
    int64_t value;
    return swl_parse_signed(token.text, &value) ? value : spelled_otherwise(in, token, what, true);
}

const char *swl_json_string(struct swl_json_in *in, const char *what)
{
    struct swl_token token = take(in);
    if (token.kind != SWL_TOKEN_STRING)
        swl_json_fail(in, SWL_ERROR_FORMAT, "%s must be a string", what);
    return token.text;
}

static json_t *token_json(struct swl_json_in *in, struct swl_token token)
{
    in->held_bytes += token.length;
    if (++in->held_values > SWL_JSON_MAX_VALUES || in->held_bytes > SWL_JSON_MAX_TEXT_BYTES)
        swl_json_fail(in, SWL_ERROR_LIMIT,
                      "a record is beyond the limit of %d values and %u bytes of text",
                      SWL_JSON_MAX_VALUES, SWL_JSON_MAX_TEXT_BYTES);
    if (strlen(token.text) != token.length)
        swl_json_fail(in, SWL_ERROR_FORMAT, "a string holds \\u0000; take it out");
    switch (token.kind) {
    case SWL_TOKEN_FALSE:
    case SWL_TOKEN_TRUE:
        return json_boolean(token.kind == SWL_TOKEN_TRUE);
    case SWL_TOKEN_NUMBER:
        return number_json(token);
    case SWL_TOKEN_STRING:
        return swl_json_text(token.text, token.length);
    case SWL_TOKEN_OBJECT:
        return json_object();
    case SWL_TOKEN_LIST:
        return json_array();
    default:
        return json_null();
    }
}

/* Reads the next token into `parent`, under `key` if that is an object. Returns it, borrowed. */
static json_t *add_next(struct swl_json_in *in, json_t *parent, const char *key)
{
    json_t *name =
        key ? token_json(in, (struct swl_token){ SWL_TOKEN_STRING, key, strlen(key) }) : NULL;
    if (name && json_object_get(parent, json_string_value(name)))
        swl_json_fail_repeated(in, key);
    json_t *value = token_json(in, take(in));
    int rc = key ? json_object_set_new(parent, json_string_value(name), value)
                 : json_array_append_new(parent, value);
    json_decref(name);
    if (rc < 0 && !in->status)
        swl_json_check(in, swl_fail_memory(in->error));
    return in->status ? NULL : value;
}

void swl_json_begin_members(struct swl_json_in *in)
{
    in->held_values = in->held_bytes = 0;
}

void swl_json_member(struct swl_json_in *in, json_t *parent, const char *key)
{
    json_t *open[SWL_JSON_MAX_DEPTH], *added = add_next(in, parent, key);
    for (size_t depth = 0; !in->status;) {
        if (json_is_object(added) || json_is_array(added))
            open[depth++] = added;
        if (!depth)
            return;
        parent = open[depth - 1];
        key = json_is_object(parent) ? swl_json_key(in) : NULL;
        bool more = json_is_object(parent) ? key != NULL : swl_json_item(in);
        added = more ? add_next(in, parent, key) : NULL;
        depth -= !more;
    }
}

json_t *swl_json_value(struct swl_json_in *in)
{
    json_t *holder = json_array();
    swl_json_begin_members(in);
    swl_json_member(in, holder, NULL);
    json_t *value = in->status ? NULL : json_incref(json_array_get(holder, 0));
    json_decref(holder);
    return value;
}

/* The limit of size holds for each item of a list, and not for the list. */
static json_t *long_value(struct swl_json_in *in)
{
    if (peek(in).kind != SWL_TOKEN_LIST)
        return swl_json_value(in);
    json_t *list = json_array();
    for (take(in); swl_json_item(in);)
        list = swl_json_append(list, swl_json_value(in));
    return list;
}

int swl_json_load_members(const char *path, const char *const *keys, json_t **out,
                          struct swl_error *error)
{
    struct swl_json_in *in;
    uint32_t seen = 0;
    int rc = swl_json_open_path(path, &in, error);
    if (rc < 0)
        return rc;
    *out = json_object();
    bool entered = swl_json_object(in, "the document");
    for (int key; entered && (key = swl_json_known_key(in, keys, &seen)) >= 0;)
        if (json_object_set_new(*out, keys[key], long_value(in)) < 0 && !in->status)
            swl_json_check(in, swl_fail_memory(error));
    if ((rc = swl_json_finish(in)) < 0)
        json_decref(*out);
    return rc;
}

int swl_json_finish(struct swl_json_in *in)
{
    peek(in);
    int status = in->status;
    swl_json_close(in);
    return status;
}

void swl_json_close(struct swl_json_in *in)
{
    swl_tokens_close(in->tokens);
    free(in);
}
