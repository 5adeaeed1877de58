/* The KEY=VALUE lists that follow a device's kind. */
#ifndef SWL_RUNNER_KEYS_H
#define SWL_RUNNER_KEYS_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum runner_key {
    RUNNER_KEY_ADDRESS,
    RUNNER_KEY_ELF,
    RUNNER_KEY_SYMBOL,
    RUNNER_KEY_MAP,
    RUNNER_KEY_OFFSET,
    RUNNER_KEY_LANES,
    RUNNER_KEY_RING,
    RUNNER_KEY_NAMES,
    RUNNER_KEY_TABLES,
    RUNNER_KEY_BLOCK,
    RUNNER_KEY_LINE,
    RUNNER_KEY_FULL, /* 0 = drop, 1 = overwrite */
    RUNNER_KEY_BAR,
    RUNNER_KEY_INDEX,
    RUNNER_KEY_COUNTER,
    RUNNER_KEY_COUNTER_BAR,
    RUNNER_KEY_COUNTER_BITS,
    RUNNER_KEY_COUNT,
};

/* The set of keys from `first` to `last`. */
#define RUNNER_KEYS(first, last) ((2u << (last)) - (1u << (first)))

struct runner_keys {
    unsigned given; /* a bit for each key */
    uint64_t values[RUNNER_KEY_COUNT];
    const char *texts[RUNNER_KEY_COUNT]; /* as they were given, within the list */
};

/* Takes `list` apart, which may be NULL. Each value is within its key's limits, or else 0. */
int runner_keys_parse(char *list, unsigned allowed, struct runner_keys *keys,
                      struct swl_error *error);

static inline bool runner_key_given(const struct runner_keys *keys, enum runner_key key)
{
    return keys->given >> key & 1;
}

static inline uint64_t runner_key_or(const struct runner_keys *keys, enum runner_key key,
                                     uint64_t otherwise)
{
    return runner_key_given(keys, key) ? keys->values[key] : otherwise;
}

#endif
