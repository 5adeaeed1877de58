/* Turns yajl's callbacks into tokens that are taken one by one. */
#ifndef SWL_JSON_TOKENS_H
#define SWL_JSON_TOKENS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SWL_JSON_MAX_DEPTH 64
#define SWL_JSON_MAX_TEXT_BYTES (1u << 20)

enum swl_token_kind {
    SWL_TOKEN_NONE, /* the end of the file, or a failure */
    SWL_TOKEN_NULL,
    SWL_TOKEN_FALSE,
    SWL_TOKEN_TRUE,
    SWL_TOKEN_NUMBER,
    SWL_TOKEN_STRING, /* or a key */
    SWL_TOKEN_OBJECT,
    SWL_TOKEN_LIST,
    SWL_TOKEN_CLOSE,
};

struct swl_token {
    enum swl_token_kind kind;
    const char *text; /* ends with a zero; valid until the next token is looked at */
    size_t length;
};

struct swl_tokens;

/* Takes over `fd`, and reads it through gzip if need be. NULL when memory is out. */
struct swl_tokens *swl_tokens_open(int fd);

/* The next token, without taking it. A failure comes only after all tokens before it. */
int swl_tokens_peek(struct swl_tokens *tokens, struct swl_token *token, struct swl_error *error);
void swl_tokens_take(struct swl_tokens *tokens);

/* Of the latest token that was looked at, or of the failure; both from 1. */
void swl_tokens_place(const struct swl_tokens *tokens, uint64_t *line, uint64_t *column);

/* See their namesakes in reader.h. */
void swl_tokens_take_any_bytes(struct swl_tokens *tokens);
bool swl_tokens_are_cut(const struct swl_tokens *tokens);
bool swl_tokens_lack_only_end(const struct swl_tokens *tokens);

void swl_tokens_close(struct swl_tokens *tokens);

#endif
