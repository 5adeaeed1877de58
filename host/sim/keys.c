#include "sim/keys.h"

#include "base/array.h"
#include "base/quantity.h"
#include "swl_layout.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NS 1000000000000000u /* eleven days: sums of such times are far from overflowing */
#define MAX_HZ 1000000000000u
#define MAX_PPM 999999

struct key {
    const char *name;
    int (*parse)(const struct key *key, const char *value, struct swl_sim_keys *keys,
                 struct swl_error *error);
    size_t offset;
    uint64_t least, most;
};

static uint64_t *field_of(const struct key *key, struct swl_sim_keys *keys)
{
    return (uint64_t *)((char *)keys + key->offset);
}

static int parse_count(const struct key *key, const char *value, struct swl_sim_keys *keys,
                       struct swl_error *error)
{
    uint64_t *count = field_of(key, keys);
    if (swl_parse_count(value, count) && *count >= key->least && *count <= key->most)
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT,
                    "%s=%s: give a plain integer from %" PRIu64 " to %" PRIu64, key->name, value,
                    key->least, key->most);
}

static int parse_ns(const struct key *key, const char *value, struct swl_sim_keys *keys,
                    struct swl_error *error)
{
    uint64_t *field = field_of(key, keys);
    int64_t ns = -1;
    if (!swl_parse_shown_count(value, field))
        *field = swl_parse_time(value, &ns) && isalpha((unsigned char)value[strlen(value) - 1])
                     ? (uint64_t)ns
                     : UINT64_MAX;
    if (*field <= key->most)
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT,
                    "%s=%s: give a plain integer from 0 to %" PRIu64 ", or a time such as 5ms",
                    key->name, value, key->most);
}

static int parse_hz(const struct key *key, const char *value, struct swl_sim_keys *keys,
                    struct swl_error *error)
{
    uint64_t *hz = field_of(key, keys);
    if (swl_parse_hz(value, hz) && *hz >= key->least && *hz <= key->most)
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT,
                    "%s=%s: give a plain integer from %" PRIu64 " to %" PRIu64
                    ", or a rate such as 19.2MHz",
                    key->name, value, key->least, key->most);
}

static int parse_bytes(const struct key *key, const char *value, struct swl_sim_keys *keys,
                       struct swl_error *error)
{
    uint64_t *bytes = field_of(key, keys);
    if (swl_parse_size(value, bytes) && *bytes <= key->most &&
        swl_is_power_of_two_in((uint32_t)*bytes, (uint32_t)key->least, (uint32_t)key->most))
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT,
                    "%s=%s: give a power of two from %" PRIu64 " to %" PRIu64 " bytes", key->name,
                    value, key->least, key->most);
}

static int parse_ppm(const struct key *key, const char *value, struct swl_sim_keys *keys,
                     struct swl_error *error)
{
    if (swl_parse_signed(value, &keys->ppm) && llabs(keys->ppm) <= MAX_PPM)
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT, "%s=%s: give a plain integer from -%d to %d",
                    key->name, value, MAX_PPM, MAX_PPM);
}

static int parse_publish(const struct key *key, const char *value, struct swl_sim_keys *keys,
                         struct swl_error *error)
{
    keys->batched = !strcmp(value, "batched");
    if (keys->batched || !strcmp(value, "eager"))
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT, "%s=%s: give eager or batched", key->name, value);
}

static int parse_counts(const struct key *key, const char *value, struct swl_sim_keys *keys,
                        struct swl_error *error)
{
    keys->counts_down = !strcmp(value, "down");
    if (keys->counts_down || !strcmp(value, "up"))
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT, "%s=%s: give up or down", key->name, value);
}

static int parse_full(const struct key *key, const char *value, struct swl_sim_keys *keys,
                      struct swl_error *error)
{
    keys->overwrite = !strcmp(value, "overwrite");
    if (keys->overwrite || !strcmp(value, "drop"))
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT, "%s=%s: give drop or overwrite", key->name, value);
}

static int parse_sync(const struct key *key, const char *value, struct swl_sim_keys *keys,
                      struct swl_error *error)
{
    static const char *const names[] = {
        [SWL_SIM_DIRECT] = "direct", [SWL_SIM_POLL] = "poll", [SWL_SIM_PASSIVE] = "passive"
    };
    for (keys->sync = 0; keys->sync < SWL_COUNT(names); keys->sync++)
        if (!strcmp(value, names[keys->sync]))
            return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT, "%s=%s: give direct, poll or passive", key->name,
                    value);
}

static int parse_truth(const struct key *key, const char *value, struct swl_sim_keys *keys,
                       struct swl_error *error)
{
    if (snprintf(keys->truth, sizeof keys->truth, "%s", value) < (int)sizeof keys->truth)
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT, "%s: the path is too long; give one under %d bytes",
                    key->name, PATH_MAX);
}

#define NUMBER(name, parse) #name, parse, offsetof(struct swl_sim_keys, name)

static const struct key known_keys[] = {
    { NUMBER(lanes, parse_count), 1, SWL_MAX_LANES },
    { NUMBER(tasks, parse_count), 0, INT64_MAX },
    { NUMBER(task_ns, parse_ns), 0, MAX_NS },
    { NUMBER(gap_ns, parse_ns), 0, MAX_NS },
    { NUMBER(ring, parse_bytes), SWL_MIN_RING_BYTES, SWL_MAX_RING_BYTES },
    { NUMBER(block, parse_bytes), SWL_MIN_BLOCK_BYTES, SWL_MAX_BLOCK_BYTES },
    { .name = "full", .parse = parse_full },
    { .name = "publish", .parse = parse_publish },
    { NUMBER(hz, parse_hz), 0, MAX_HZ },
    { NUMBER(true_hz, parse_hz), 1, MAX_HZ },
    { NUMBER(bits, parse_count), 16, 64 },
    { NUMBER(register_bits, parse_count), 16, 64 },
    { .name = "counts", .parse = parse_counts },
    { NUMBER(start, parse_count), 0, UINT64_MAX },
    { .name = "ppm", .parse = parse_ppm },
    { .name = "sync", .parse = parse_sync },
    { NUMBER(lane_offset, parse_count), 0, UINT64_MAX },
    { NUMBER(slow_lane, parse_count), 0, SWL_MAX_LANES - 1 },
    { NUMBER(halve_at, parse_count), 0, INT64_MAX },
    { NUMBER(sleep_ns, parse_ns), 0, MAX_NS },
    { NUMBER(sleep_every, parse_count), 1, INT64_MAX },
    { NUMBER(halt_at, parse_count), 0, INT64_MAX },
    { NUMBER(halt_ns, parse_ns), 0, MAX_NS },
    { NUMBER(stop_at, parse_count), 0, INT64_MAX },
    { NUMBER(reset_at, parse_count), 0, INT64_MAX },
    { NUMBER(hang_at, parse_count), 0, INT64_MAX },
    { NUMBER(barrier_ns, parse_ns), 0, MAX_NS },
    { .name = "truth", .parse = parse_truth },
};

static int refuse_unknown(const char *name, struct swl_error *error)
{
    char list[512], *end = list;
    for (size_t i = 0; i < SWL_COUNT(known_keys); i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), known_keys[i].name);
    return swl_fail(error, SWL_ERROR_ARGUMENT, "unknown key '%s'; the keys are %s", name, list);
}

static int parse_item(char *value, bool *seen, struct swl_sim_keys *keys, struct swl_error *error)
{
    const char *name = strsep(&value, "=");
    size_t i = 0;
    while (i < SWL_COUNT(known_keys) && strcmp(name, known_keys[i].name) != 0)
        i++;
    if (i == SWL_COUNT(known_keys))
        return refuse_unknown(name, error);
    if (!value || !*value)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "%s has no value; write %s=VALUE", name, name);
    if (seen[i])
        return swl_fail(error, SWL_ERROR_ARGUMENT, "%s is given twice; keep one", name);
    seen[i] = true;
    return known_keys[i].parse(&known_keys[i], value, keys, error);
}

static int check_index(const char *name, uint64_t index, const char *count_name, uint64_t count,
                       struct swl_error *error)
{
    if (index == SWL_SIM_NONE || index < count)
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT,
                    "%s=%" PRIu64 " is beyond %s=%" PRIu64 ", which count from 0; lower it", name,
                    index, count_name, count);
}

static int check_together(const struct swl_sim_keys *keys, struct swl_error *error)
{
    if (keys->block > keys->ring / 4)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "block=%" PRIu64 " is over a quarter of ring=%" PRIu64 "; lower it",
                        keys->block, keys->ring);
    if (keys->bits < 64 && keys->start >> keys->bits)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "start=%" PRIu64 " does not fit in bits=%" PRIu64 "; lower it", keys->start,
                        keys->bits);
    if (check_index("slow_lane", keys->slow_lane, "lanes", keys->lanes, error) < 0 ||
        check_index("halve_at", keys->halve_at, "tasks", keys->tasks, error) < 0 ||
        check_index("halt_at", keys->halt_at, "tasks", keys->tasks, error) < 0 ||
        check_index("stop_at", keys->stop_at, "tasks", keys->tasks, error) < 0 ||
        check_index("reset_at", keys->reset_at, "tasks", keys->tasks, error) < 0)
        return error->code;
    return check_index("hang_at", keys->hang_at, "tasks", keys->tasks, error);
}

int swl_sim_keys_parse(const char *text, struct swl_sim_keys *keys, struct swl_error *error)
{
    *keys = (struct swl_sim_keys){
        .lanes = 4,
        .tasks = 1000,
        .task_ns = 100000,
        .ring = 1048576,
        .hz = SWL_SIM_DEFAULT_HZ,
        .bits = 64,
        .register_bits = 64,
        .sleep_every = 1,
        .halt_at = SWL_SIM_NONE,
        .halt_ns = 1000000000,
        .stop_at = SWL_SIM_NONE,
        .sync = SWL_SIM_POLL,
        .slow_lane = SWL_SIM_NONE,
        .halve_at = SWL_SIM_NONE,
        .reset_at = SWL_SIM_NONE,
        .hang_at = SWL_SIM_NONE,
    };
    bool seen[SWL_COUNT(known_keys)] = { false };
    char *copy = strdup(text), *rest = copy, *item;
    int rc = copy ? 0 : swl_fail_memory(error);
    while (rc == 0 && (item = strsep(&rest, ",")))
        rc = *item ? parse_item(item, seen, keys, error) : 0;
    free(copy);
    /* One register cannot show a counter for each lane. */
    if (keys->lane_offset && keys->sync == SWL_SIM_DIRECT)
        keys->sync = SWL_SIM_POLL;
    return rc < 0 ? rc : check_together(keys, error);
}
