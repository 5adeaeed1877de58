#include "json/tokens.h"

#include "base/array.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct queued {
    enum swl_token_kind kind;
    uint32_t text, length;
    uint32_t end; /* in the block */
};

struct swl_tokens {
    gzFile file;
    yajl_handle parser;
    struct swl_error failure;
    bool started, ended;
    unsigned depth;
    SWL_ARRAY(struct queued) queue; /* the tokens of one block */
    SWL_ARRAY(char) texts;
    size_t next, barren_bytes;
    uint64_t line, column; /* passed before the block */
    size_t place, failure_place, block_bytes;
    unsigned char block[32768];
};

static int add(void *context, enum swl_token_kind kind, const void *text, size_t length)
{
    struct swl_tokens *tokens = context;
    size_t at = tokens->texts.count;
    struct queued *token =
        swl_array_reserve(&tokens->texts, at + length + 1) ? swl_array_push(&tokens->queue) : NULL;
    if (!token)
        return !swl_fail_memory(&tokens->failure);
    *token = (struct queued){ kind, (uint32_t)at, (uint32_t)length,
                              (uint32_t)yajl_get_bytes_consumed(tokens->parser) };
    *(char *)mempcpy(tokens->texts.items + at, text, length) = '\0';
    tokens->texts.count += length + 1;
    return 1;
}

static int on_null(void *context)
{
    return add(context, SWL_TOKEN_NULL, "", 0);
}

static int on_boolean(void *context, int value)
{
    return add(context, value ? SWL_TOKEN_TRUE : SWL_TOKEN_FALSE, "", 0);
}

static int on_number(void *context, const char *text, size_t length)
{
    return add(context, SWL_TOKEN_NUMBER, text, length);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return add(context, SWL_TOKEN_STRING, text, length);
}

static int descend(struct swl_tokens *tokens, enum swl_token_kind kind)
{
    if (++tokens->depth > SWL_JSON_MAX_DEPTH)
        return !swl_fail(&tokens->failure, SWL_ERROR_LIMIT,
                         "the nesting is beyond the limit of %d levels", SWL_JSON_MAX_DEPTH);
    return add(tokens, kind, "", 0);
}

static int on_object(void *context)
{
    return descend(context, SWL_TOKEN_OBJECT);
}

static int on_list(void *context)
{
    return descend(context, SWL_TOKEN_LIST);
}

static int on_close(void *context)
{
    ((struct swl_tokens *)context)->depth--;
    return add(context, SWL_TOKEN_CLOSE, "", 0);
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_string,
    .yajl_end_map = on_close,
    .yajl_start_array = on_list,
    .yajl_end_array = on_close,
};

struct swl_tokens *swl_tokens_open(int fd)
{
    struct swl_tokens *tokens = calloc(1, sizeof *tokens);
    if (tokens && (tokens->parser = yajl_alloc(&callbacks, NULL, tokens)) &&
        (tokens->file = gzdopen(fd, "rb")))
        return tokens;
    close(fd);
    swl_tokens_close(tokens);
    return NULL;
}

static void advance(const struct swl_tokens *tokens, size_t bytes, uint64_t *line, uint64_t *column)
{
    const unsigned char *at = tokens->block, *end = at + SWL_MIN(bytes, tokens->block_bytes);
    *line = tokens->line;
    *column = tokens->column;
    for (const unsigned char *found; (found = memchr(at, '\n', (size_t)(end - at)));
         at = found + 1) {
        ++*line;
        *column = 0;
    }
    *column += (uint64_t)(end - at);
}

void swl_tokens_place(const struct swl_tokens *tokens, uint64_t *line, uint64_t *column)
{
    advance(tokens, tokens->place, line, column);
    ++*line;
    *column = SWL_MAX(*column, 1);
}

static void fail_syntax(struct swl_tokens *tokens)
{
    char *cause = (char *)yajl_get_error(tokens->parser, 0, NULL, 0);
    swl_error_set(&tokens->failure, SWL_ERROR_FORMAT, "the JSON is not valid (%.*s); %s",
                  cause ? (int)strcspn(cause, "\n") : 0, cause ? cause : "",
                  tokens->ended ? "the file is cut short, so copy or export it again"
                                : "correct it there");
    yajl_free_error(tokens->parser, (unsigned char *)cause);
}

static void read_block(struct swl_tokens *tokens)
{
    if (!tokens->started) {
        unsigned char lead[sizeof BYTE_ORDER_MARK - 1] = "";
        tokens->started = true;
        if (gzread(tokens->file, lead, sizeof lead) < 0 ||
            memcmp(lead, BYTE_ORDER_MARK, sizeof lead) != 0)
            gzrewind(tokens->file);
    }
    advance(tokens, tokens->block_bytes, &tokens->line, &tokens->column);
    int count = gzread(tokens->file, tokens->block, sizeof tokens->block), cause;
    tokens->block_bytes = (size_t)SWL_MAX(count, 0);
    tokens->ended = count <= 0;
    if (count < 0) {
        const char *text = gzerror(tokens->file, &cause);
        swl_error_set(&tokens->failure, SWL_ERROR_SYSTEM, "cannot read it: %s", text);
    }
}

static void refill(struct swl_tokens *tokens)
{
    tokens->next = tokens->queue.count = tokens->texts.count = 0;
    read_block(tokens);
    yajl_status status = tokens->ended
                             ? yajl_complete_parse(tokens->parser)
                             : yajl_parse(tokens->parser, tokens->block, tokens->block_bytes);
    tokens->failure_place = yajl_get_bytes_consumed(tokens->parser);
    tokens->barren_bytes = tokens->queue.count ? 0 : tokens->barren_bytes + tokens->block_bytes;
    if (status != yajl_status_ok && !tokens->failure.code)
        fail_syntax(tokens);
    else if (tokens->barren_bytes > SWL_JSON_MAX_TEXT_BYTES)
        swl_error_set(&tokens->failure, SWL_ERROR_LIMIT, "a value is beyond the limit of %u bytes",
                      SWL_JSON_MAX_TEXT_BYTES);
}

int swl_tokens_peek(struct swl_tokens *tokens, struct swl_token *token, struct swl_error *error)
{
    while (tokens->next == tokens->queue.count && !tokens->ended && !tokens->failure.code)
        refill(tokens);
    if (tokens->next < tokens->queue.count) {
        const struct queued *next = &tokens->queue.items[tokens->next];
        *token = (struct swl_token){ next->kind, tokens->texts.items + next->text, next->length };
        tokens->place = next->end;
        return 0;
    }
    *token = (struct swl_token){ SWL_TOKEN_NONE, "", 0 };
    tokens->place = tokens->failure_place;
    if (tokens->failure.code)
        *error = tokens->failure;
    return tokens->failure.code;
}

void swl_tokens_take(struct swl_tokens *tokens)
{
    tokens->next += tokens->next < tokens->queue.count;
}

void swl_tokens_take_any_bytes(struct swl_tokens *tokens)
{
    yajl_config(tokens->parser, yajl_dont_validate_strings, 1);
}

bool swl_tokens_are_cut(const struct swl_tokens *tokens)
{
    return tokens->ended && tokens->failure.code == SWL_ERROR_FORMAT;
}

/* The bracket is missing, or comes after a comma and is the last that the file holds. */
bool swl_tokens_lack_only_end(const struct swl_tokens *tokens)
{
    size_t end = tokens->block_bytes;
    int cause;
    gzerror(tokens->file, &cause);
    while (end && isspace(tokens->block[end - 1]))
        end--;
    return tokens->depth == 1 && cause == Z_OK && gzeof(tokens->file) &&
           (tokens->ended ||
            (end && end == tokens->failure_place && tokens->block[end - 1] == ']'));
}

void swl_tokens_close(struct swl_tokens *tokens)
{
    if (!tokens)
        return;
    if (tokens->file)
        gzclose(tokens->file);
    if (tokens->parser)
        yajl_free(tokens->parser);
    free(tokens->queue.items);
    free(tokens->texts.items);
    free(tokens);
}
