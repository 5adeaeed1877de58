/* Structs to JSON objects and back, from one list of fields. */
#ifndef SWL_JSON_FIELDS_H
#define SWL_JSON_FIELDS_H

#include "base/error.h"
#include "json/value.h"

enum swl_field_type {
    SWL_FIELD_COUNT,    /* unsigned: a number, or a string where a double would round it */
    SWL_FIELD_OPTIONAL, /* int32_t: left out if negative */
    SWL_FIELD_LENGTH,   /* int64_t: as a count, but signed */
    SWL_FIELD_TICKS,    /* uint64_t: a string */
    SWL_FIELD_TIME,     /* int64_t: a string */
    SWL_FIELD_BOOL,
    SWL_FIELD_TEXT,     /* const char *: left out if NULL */
    SWL_FIELD_TEXTS,    /* json_t *, an object of strings: left out if NULL */
    SWL_FIELD_CHOICE,   /* unsigned: its word, or the number if it has none */
    SWL_FIELD_FLAGS,    /* unsigned: a list of its bits' words */
    SWL_FIELD_CONSTANT, /* no member: always words[0] */
};

/* A list of fields ends with a zeroed one. */
struct swl_field {
    const char *key;
    size_t offset, bytes;
    enum swl_field_type type;
    bool required;
    bool sparse;              /* left out if zero */
    uint64_t most;            /* 0 = whatever fits */
    const char *const *words; /* ends with NULL; "" skips a value */
};

#define SWL_FIELD(name, object, member, ...)                                                     \
    {                                                                                            \
        name, offsetof(struct object, member), sizeof(__typeof__(((struct object *)0)->member)), \
            .type = __VA_ARGS__                                                                  \
    }
#define SWL_WORDS(...)             \
    .words = (const char *const[]) \
    {                              \
        __VA_ARGS__, NULL          \
    }

/* Adds the fields of `from` to `object` and returns it. If memory is out, drops it for NULL. */
json_t *swl_fields_write(json_t *object, const struct swl_field *fields, const void *from);

/*
 * Ignores other keys; null counts as absent. Texts are kept in `pool`, a JSON object, for as long
 * as that lives; without one they are borrowed from `object`, as a SWL_FIELD_TEXTS always is.
 */
int swl_fields_read(const json_t *object, const struct swl_field *fields, void *to, json_t *pool,
                    struct swl_error *error);

#endif
