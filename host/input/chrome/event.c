#include "input/chrome/event.h"

#include "base/quantity.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define MOST_EXPONENT 4000

static const char *skip_digits(const char *at)
{
    while (isdigit((unsigned char)*at))
        at++;
    return at;
}

/*
 * A decimal number times 10^`scale`, to the nearest whole one. A double would not do: it cannot
 * hold Unix microseconds with three decimals.
 */
static bool parse_decimal(const char *text, long scale, int64_t *value, bool *rounded)
{
    const char *first = text + (*text == '-'), *point = skip_digits(first);
    const char *end = *point == '.' ? skip_digits(point + 1) : point;
    char *rest = (char *)end;
    long exponent = *end == 'e' || *end == 'E' ? strtol(end + 1, &rest, 10) : 0;
    if (point == first || *rest || exponent < -MOST_EXPONENT || exponent > MOST_EXPONENT)
        return false;
    long whole_digits = point - first + exponent + scale;
    int64_t size = 0;
    bool overflow = false;
    *rounded = false;
    for (const char *at = first; at < end || whole_digits > 0; whole_digits--) {
        at += at == point && at < end;
        int digit = at < end ? *at++ - '0' : 0;
        if (whole_digits > 0)
            overflow |= __builtin_mul_overflow(size, 10, &size) ||
                        __builtin_add_overflow(size, digit, &size);
        else
            *rounded |= digit != 0;
        if (!whole_digits && digit >= 5)
            overflow |= __builtin_add_overflow(size, 1, &size);
    }
    *value = overflow ? 0 : *text == '-' ? -size : size;
    return !overflow;
}

static bool parse_whole(const char *text, int64_t *value)
{
    bool rounded;
    return text && parse_decimal(text, 0, value, &rounded) && !rounded;
}

bool swl_chrome_read_whole(struct swl_json_in *in, int64_t *value)
{
    return parse_whole(swl_json_scalar(in), value);
}

static bool read_time(struct swl_json_in *in, struct swl_chrome_event *event, int64_t *ns)
{
    const char *text = swl_json_scalar(in);
    bool rounded, given = text && *text;
    event->malformed |= !text || (given && !parse_decimal(text, 3, ns, &rounded));
    return given;
}

static void read_name(struct swl_json_in *in, struct swl_chrome_event *event, char *to,
                      size_t most_bytes)
{
    const char *text = swl_json_scalar(in);
    size_t length = text ? strlen(text) : SIZE_MAX;
    if (length <= most_bytes)
        memcpy(to, text, length + 1);
    else
        event->malformed = true;
}

static void copy_word(char *to, const char *text)
{
    *(char *)mempcpy(to, text, (size_t)swl_text_fit(text, SWL_CHROME_WORD_BYTES)) = '\0';
}

/* 7, 7.0 and "7" are one thread. */
static void read_place(struct swl_json_in *in, char *to)
{
    const char *text = swl_json_scalar(in) ?: "";
    int64_t number;
    if (*skip_digits(text) && parse_whole(text, &number))
        sprintf(to, "%" PRId64, number);
    else
        copy_word(to, text);
}

static struct swl_chrome_id read_id(struct swl_json_in *in)
{
    const char *text = swl_json_scalar(in) ?: "";
    struct swl_chrome_id id = { .given = *text };
    id.is_number = swl_parse_count(text, &id.value) || parse_whole(text, (int64_t *)&id.value);
    if (!id.is_number)
        id.value = XXH3_64bits(text, strlen(text));
    return id;
}

static void read_scoped_id(struct swl_json_in *in, struct swl_chrome_event *event)
{
    bool entered = swl_json_enter(in, SWL_TOKEN_OBJECT);
    for (const char *key; entered && (key = swl_json_key(in));) {
        event->local = !strcmp(key, "local");
        event->global = !event->local;
        event->id = read_id(in);
    }
}

static void read_number(struct swl_json_in *in, struct swl_chrome_event *event, const char *key)
{
    struct swl_chrome_number surplus;
    bool fits = event->argument_count < SWL_CHROME_MOST_ARGUMENTS;
    struct swl_chrome_number *number = fits ? &event->arguments[event->argument_count] : &surplus;
    copy_word(number->key, key);
    const char *text = swl_json_scalar(in);
    if (text && parse_decimal(text, 0, &number->value, &number->rounded))
        ++*(fits ? &event->argument_count : &event->surplus_arguments);
}

static void read_arguments(struct swl_json_in *in, struct swl_chrome_event *event)
{
    bool entered = swl_json_enter(in, SWL_TOKEN_OBJECT);
    for (const char *key; entered && (key = swl_json_key(in));) {
        if (!strcmp(key, "name"))
            copy_word(event->title, swl_json_scalar(in) ?: "");
        else if (!strcmp(key, "task"))
            event->task = read_id(in);
        else
            read_number(in, event, key);
    }
}

static char read_letter(struct swl_json_in *in)
{
    const char *text = swl_json_scalar(in);
    return (char)(text && *text && !text[1] ? *text : 0);
}

static bool read_flag(struct swl_json_in *in)
{
    bool flag = swl_json_next(in) == SWL_TOKEN_TRUE;
    swl_json_skip(in);
    return flag;
}

static void read_member(struct swl_json_in *in, struct swl_chrome_event *event, const char *key)
{
    enum {
        PH,
        NAME,
        CAT,
        PID,
        TID,
        TS,
        DUR,
        ARGS,
        ID,
        ID2,
        BP,
        BIND_ID,
        FLOW_IN,
        FLOW_OUT
    };
    static const char *const keys[] = { "ph", "name",    "cat",     "pid",      "tid",
                                        "ts", "dur",     "args",    "id",       "id2",
                                        "bp", "bind_id", "flow_in", "flow_out", NULL };
    switch (swl_word_index(keys, key)) {
    case PH:
        event->phase = read_letter(in);
        break;
    case NAME:
        read_name(in, event, event->name, SWL_CHROME_NAME_BYTES);
        break;
    case CAT:
        read_name(in, event, event->category, SWL_CHROME_CATEGORY_BYTES);
        break;
    case PID:
        read_place(in, event->process);
        break;
    case TID:
        read_place(in, event->thread);
        break;
    case TS:
        event->has_time = read_time(in, event, &event->time_ns);
        break;
    case DUR:
        event->has_length = read_time(in, event, &event->length_ns);
        break;
    case ARGS:
        read_arguments(in, event);
        break;
    case ID:
        event->id = read_id(in);
        break;
    case ID2:
        read_scoped_id(in, event);
        break;
    case BP:
        event->encloses = read_letter(in) == 'e';
        break;
    case BIND_ID:
        event->flow_id = read_id(in);
        break;
    case FLOW_IN:
        event->flow_in = read_flag(in);
        break;
    case FLOW_OUT:
        event->flow_out = read_flag(in);
        break;
    default:
        swl_json_skip(in);
    }
}

void swl_chrome_read_event(struct swl_json_in *in, struct swl_chrome_event *event)
{
    memset(event, 0, offsetof(struct swl_chrome_event, arguments));
    *event->process = *event->thread = *event->title = *event->category = *event->name = '\0';
    bool entered = swl_json_enter(in, SWL_TOKEN_OBJECT);
    for (const char *key; entered && (key = swl_json_key(in));)
        read_member(in, event, key);
}

const struct swl_chrome_number *swl_chrome_argument(const struct swl_chrome_event *event,
                                                    const char *key)
{
    for (size_t i = 0; i < event->argument_count; i++)
        if (!strcmp(event->arguments[i].key, key))
            return &event->arguments[i];
    return NULL;
}
