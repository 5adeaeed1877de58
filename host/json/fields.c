#include "json/fields.h"

#include "base/quantity.h"

#include <inttypes.h>
#include <string.h>

static const char *word_at(const char *const *words, uint64_t index)
{
    for (; *words && index; index--)
        words++;
    return *words && **words ? *words : NULL;
}

static json_t *choice_json(const struct swl_field *field, uint64_t value)
{
    const char *word = word_at(field->words, value);
    return word ? json_string(word) : json_integer((json_int_t)value);
}

static json_t *flags_json(const struct swl_field *field, uint64_t flags)
{
    json_t *list = json_array();
    for (unsigned bit = 0; bit < 8 * field->bytes; bit++) {
        if (flags >> bit & 1 && json_array_append_new(list, choice_json(field, bit)) < 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static json_t *field_json(const struct swl_field *field, const void *member, uint64_t bits)
{
    int64_t value = (int64_t)bits;
    switch (field->type) {
    case SWL_FIELD_COUNT:
    case SWL_FIELD_OPTIONAL:
        return bits <= SWL_EXACT_IN_DOUBLE ? json_integer(value) : swl_json_u64(bits);
    case SWL_FIELD_LENGTH:
        return value >= -SWL_EXACT_IN_DOUBLE && value <= SWL_EXACT_IN_DOUBLE ? json_integer(value)
                                                                             : swl_json_i64(value);
    case SWL_FIELD_TICKS:
        return swl_json_u64(bits);
    case SWL_FIELD_TIME:
        return swl_json_i64(value);
    case SWL_FIELD_BOOL:
        return json_boolean(bits);
    case SWL_FIELD_TEXT:
        return swl_json_bytes(*(const char *const *)member);
    case SWL_FIELD_TEXTS:
        return json_incref(*(json_t *const *)member);
    case SWL_FIELD_CHOICE:
        return choice_json(field, bits);
    case SWL_FIELD_FLAGS:
        return flags_json(field, bits);
    case SWL_FIELD_CONSTANT:
        break;
    }
    return json_string(field->words[0]);
}

static bool is_left_out(const struct swl_field *field, uint64_t bits)
{
    if (field->type == SWL_FIELD_OPTIONAL)
        return (int32_t)bits < 0;
    return !bits &&
           (field->sparse || field->type == SWL_FIELD_TEXT || field->type == SWL_FIELD_TEXTS);
}

json_t *swl_fields_write(json_t *object, const struct swl_field *fields, const void *from)
{
    for (const struct swl_field *field = fields; field->key; field++) {
        const char *member = (const char *)from + field->offset;
        uint64_t bits = 0;
        memcpy(&bits, member, field->bytes);
        if (!is_left_out(field, bits) &&
            json_object_set_new(object, field->key, field_json(field, member, bits)) < 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static bool read_unsigned(const json_t *json, uint64_t *value)
{
    if (json_is_string(json))
        return swl_parse_count(json_string_value(json), value);
    int64_t number;
    if (!swl_json_whole(json, &number) || number < 0)
        return false;
    *value = (uint64_t)number;
    return true;
}

static bool read_choice(const struct swl_field *field, const json_t *json, uint64_t *value)
{
    int index = swl_word_index(field->words, json_string_value(json));
    *value = (uint64_t)index;
    return index >= 0 || read_unsigned(json, value);
}

static bool read_flags(const struct swl_field *field, const json_t *list, uint64_t *flags)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        uint64_t bit;
        if (!read_choice(field, json_array_get(list, i), &bit) || bit >= 8 * field->bytes)
            return false;
        *flags |= UINT64_C(1) << bit;
    }
    return json_is_array(list);
}

static bool holds_only_texts(json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!json_is_string(json_object_iter_value(at)))
            return false;
    return json_is_object(object);
}

/* Returns NULL, or what the value should have been. */
static const char *read_bits(const struct swl_field *field, json_t *json, uint64_t *bits)
{
    switch (field->type) {
    case SWL_FIELD_COUNT:
    case SWL_FIELD_OPTIONAL:
    case SWL_FIELD_TICKS:
        return read_unsigned(json, bits) ? NULL : "a whole number from 0 up";
    case SWL_FIELD_LENGTH:
    case SWL_FIELD_TIME:
        return swl_json_whole(json, (int64_t *)bits) ? NULL : "a whole number";
    case SWL_FIELD_BOOL:
        *bits = json_is_true(json);
        return json_is_boolean(json) ? NULL : "true or false";
    case SWL_FIELD_TEXT:
        *bits = (uintptr_t)json_string_value(json);
        return *bits ? NULL : "a string";
    case SWL_FIELD_TEXTS:
        *bits = (uintptr_t)json;
        return holds_only_texts(json) ? NULL : "an object of strings";
    case SWL_FIELD_CHOICE:
        return read_choice(field, json, bits) ? NULL : "one of the words in its schema";
    case SWL_FIELD_FLAGS:
        return read_flags(field, json, bits) ? NULL : "a list of the words in its schema";
    case SWL_FIELD_CONSTANT:
        break;
    }
    return swl_word_index(field->words, json_string_value(json)) ? field->words[0] : NULL;
}

static int read_field(const struct swl_field *field, json_t *json, json_t *pool, uint64_t *bits,
                      struct swl_error *error)
{
    if (!json || json_is_null(json)) {
        *bits = field->type == SWL_FIELD_OPTIONAL ? UINT32_MAX : 0;
        return field->required ? swl_fail(error, SWL_ERROR_FORMAT, "\"%s\" is missing", field->key)
                               : 0;
    }
    const char *expected = read_bits(field, json, bits);
    if (expected)
        return swl_fail(error, SWL_ERROR_FORMAT, "\"%s\" must be %s", field->key, expected);
    uint64_t fits = field->bytes < 8 ? (UINT64_C(1) << 8 * field->bytes) - 1 : UINT64_MAX;
    uint64_t most = field->most ? field->most : fits;
    if (*bits > most)
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "\"%s\" is %" PRIu64 ", beyond the limit of %" PRIu64, field->key, *bits,
                        most);
    if (field->type == SWL_FIELD_TEXT && pool &&
        !(*bits = (uintptr_t)swl_pool_text(pool, json_string_value(json))))
        return swl_fail_memory(error);
    return 0;
}

int swl_fields_read(const json_t *object, const struct swl_field *fields, void *to, json_t *pool,
                    struct swl_error *error)
{
    if (!json_is_object(object))
        return swl_fail(error, SWL_ERROR_FORMAT, "expected an object");
    for (const struct swl_field *field = fields; field->key; field++) {
        uint64_t bits = 0;
        int rc = read_field(field, json_object_get(object, field->key), pool, &bits, error);
        if (rc < 0)
            return rc;
        memcpy((char *)to + field->offset, &bits, field->bytes);
    }
    return 0;
}
