/* The KEY=VALUE lists that follow a device's kind. */
#ifndef SWL_RUNNER_KEYS_H
#define SWL_RUNNER_KEYS_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum cli_key {
    CLI_KEY_OFFSET,
    CLI_KEY_LANES,
    CLI_KEY_RING,
    CLI_KEY_NAMES,
    CLI_KEY_TABLES,
    CLI_KEY_BLOCK,
    CLI_KEY_LINE,
    CLI_KEY_BAR,
    CLI_KEY_INDEX,
    CLI_KEY_COUNTER,
    CLI_KEY_COUNTER_BAR,
    CLI_KEY_COUNTER_BITS,
    CLI_KEY_COUNT,
};

/* The set of keys from `first` to `last`. */
#define CLI_KEYS(first, last) ((2u << (last)) - (1u << (first)))

struct cli_keys {
    unsigned given; /* a bit for each key */
    uint64_t values[CLI_KEY_COUNT];
};

/* Takes `list` apart, which may be NULL. Each value is within its key's limits, or else 0. */
int cli_keys_parse(char *list, unsigned allowed, struct cli_keys *keys, struct swl_error *error);

static inline bool cli_key_given(const struct cli_keys *keys, enum cli_key key)
{
    return keys->given >> key & 1;
}

static inline uint64_t cli_key_or(const struct cli_keys *keys, enum cli_key key, uint64_t otherwise)
{
    return cli_key_given(keys, key) ? keys->values[key] : otherwise;
}

#endif
