#include "json/value.h"

#include "base/quantity.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

char *swl_json_format(json_t *value, enum swl_json_style style)
{
    char *text = json_dumps(value, style);
    json_decref(value);
    return text;
}

int swl_json_parse(const void *text, size_t bytes, json_t **out, struct swl_error *error)
{
    /* Jansson gives most failed allocations no error code, or that of bad syntax. */
    errno = 0;
    *out = json_loadb(text, bytes, 0, NULL);
    return !*out && errno == ENOMEM ? swl_fail_memory(error) : 0;
}

json_t *swl_json_text(const char *bytes, size_t length)
{
    json_t *string = json_stringn(bytes, length);
    if (string)
        return string;
    char *spelled = swl_text_valid(bytes, length);
    string = json_string(spelled);
    free(spelled);
    return string;
}

json_t *swl_json_u64(uint64_t value)
{
    return json_sprintf("%" PRIu64, value);
}

json_t *swl_json_i64(int64_t value)
{
    return json_sprintf("%" PRId64, value);
}

json_t *swl_json_join(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *swl_json_append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

json_t *swl_json_integer_if(bool known, int64_t value)
{
    return known ? json_integer(value) : json_null();
}

json_t *swl_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *swl_json_bytes(const char *text)
{
    return text ? swl_json_text(text, strlen(text)) : json_null();
}

bool swl_json_whole(const json_t *json, int64_t *value)
{
    if (json_is_real(json)) {
        double real = json_real_value(json);
        if (fabs(real) >= (double)SWL_EXACT_IN_DOUBLE || real != floor(real))
            return false;
        *value = (int64_t)real;
        return true;
    }
    *value = json_integer_value(json);
    return json_is_integer(json) ||
           (json_is_string(json) && swl_parse_signed(json_string_value(json), value));
}

const char *swl_pool_text(json_t *pool, const char *text)
{
    if (!json_object_get(pool, text) && json_object_set_new(pool, text, json_null()) < 0)
        return NULL;
    return json_object_iter_key(json_object_iter_at(pool, text));
}

int swl_word_index(const char *const *words, const char *word)
{
    for (int i = 0; word && *word && words[i]; i++)
        if (*words[i] == *word && !strcmp(words[i], word))
            return i;
    return -1;
}
