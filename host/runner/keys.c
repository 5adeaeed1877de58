#include "runner/keys.h"

#include "base/quantity.h"
#include "swl_region.h"

#include <inttypes.h>
#include <string.h>

struct rule {
    const char *name;
    uint64_t least, most;
    uint64_t multiple; /* 0 = a power of two */
    bool is_text;
    const char *words[2]; /* the value is which of these it is */
};

static const struct rule rules[RUNNER_KEY_COUNT] = {
    [RUNNER_KEY_ADDRESS] = { "address", 0, UINT64_MAX, .multiple = 8 },
    [RUNNER_KEY_ELF] = { "elf", .is_text = true },
    [RUNNER_KEY_SYMBOL] = { "symbol", .is_text = true },
    [RUNNER_KEY_MAP] = { "map", 0, 4, .multiple = 1 },
    [RUNNER_KEY_OFFSET] = { "offset", 0, UINT64_C(1) << 48, .multiple = 8 },
    [RUNNER_KEY_LANES] = { "lanes", 1, SWL_MAX_LANES, .multiple = 1 },
    [RUNNER_KEY_RING] = { "ring", SWL_MIN_RING_BYTES, SWL_MAX_RING_BYTES, .multiple = 0 },
    [RUNNER_KEY_NAMES] = { "names", 1, SWL_MAX_TABLE_BYTES, .multiple = 1 },
    [RUNNER_KEY_TABLES] = { "tables", 1, SWL_MAX_TABLES, .multiple = 1 },
    [RUNNER_KEY_BLOCK] = { "block", SWL_MIN_BLOCK_BYTES, SWL_MAX_BLOCK_BYTES, .multiple = 0 },
    [RUNNER_KEY_LINE] = { "line", SWL_MIN_LINE_BYTES, SWL_MAX_LINE_BYTES, .multiple = 0 },
    [RUNNER_KEY_FULL] = { "full", .words = { "drop", "overwrite" } },
    [RUNNER_KEY_BAR] = { "bar", 0, 5, .multiple = 1 },
    [RUNNER_KEY_INDEX] = { "index", 0, 65535, .multiple = 1 },
    [RUNNER_KEY_COUNTER] = { "counter", 0, UINT64_C(1) << 48, .multiple = 4 },
    [RUNNER_KEY_COUNTER_BAR] = { "counter_bar", 0, 5, .multiple = 1 },
    [RUNNER_KEY_COUNTER_BITS] = { "counter_bits", 32, 64, .multiple = 0 },
};

static int refuse_key(const char *name, unsigned allowed, struct swl_error *error)
{
    char known[256], *end = known;
    for (unsigned key = 0; key < RUNNER_KEY_COUNT; key++)
        if (allowed >> key & 1)
            end = stpcpy(stpcpy(end, end == known ? "" : ", "), rules[key].name);
    return swl_fail(error, SWL_ERROR_ARGUMENT, "unknown key '%s'; this kind of device takes %s",
                    name, known);
}

static int parse_value(const struct rule *rule, const char *text, uint64_t *value,
                       struct swl_error *error)
{
    if (rule->is_text)
        return *text ? 0
                     : swl_fail(error, SWL_ERROR_ARGUMENT, "%s= is empty; give a name", rule->name);
    if (rule->words[0])
        return (*value = !strcmp(text, rule->words[1])) || !strcmp(text, rule->words[0])
                   ? 0
                   : swl_fail(error, SWL_ERROR_ARGUMENT, "%s='%s' is neither %s nor %s", rule->name,
                              text, rule->words[0], rule->words[1]);
    if (!swl_parse_size(text, value) || *value < rule->least || *value > rule->most)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s='%s' is no whole number from %" PRIu64 " to %" PRIu64, rule->name, text,
                        rule->least, rule->most);
    if (!rule->multiple && (*value & (*value - 1)))
        return swl_fail(error, SWL_ERROR_ARGUMENT, "%s=%s is no power of two; try %llu", rule->name,
                        text, 1ull << (64 - __builtin_clzll(*value)));
    if (rule->multiple && *value % rule->multiple)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "%s=%s is no multiple of %" PRIu64, rule->name,
                        text, rule->multiple);
    return 0;
}

static int parse_pair(char *pair, unsigned allowed, struct runner_keys *keys,
                      struct swl_error *error)
{
    const char *name = strsep(&pair, "=");
    for (enum runner_key key = 0; key < RUNNER_KEY_COUNT; key++) {
        if (!(allowed >> key & 1) || strcmp(name, rules[key].name) != 0)
            continue;
        if (runner_key_given(keys, key))
            return swl_fail(error, SWL_ERROR_ARGUMENT, "%s= is given twice; keep one", name);
        keys->given |= 1u << key;
        keys->texts[key] = pair ? pair : "";
        return parse_value(&rules[key], keys->texts[key], &keys->values[key], error);
    }
    return refuse_key(name, allowed, error);
}

int runner_keys_parse(char *list, unsigned allowed, struct runner_keys *keys,
                      struct swl_error *error)
{
    int rc = 0;
    *keys = (struct runner_keys){ 0 };
    while (!rc && list && *list)
        rc = parse_pair(strsep(&list, ","), allowed, keys, error);
    return rc;
}
