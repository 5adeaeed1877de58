#include "input/chrome/lanes.h"

#include "base/order.h"
#include "base/text_map.h"
#include "swl_region.h"

#include <stdio.h>

#define MOST_TITLES (1u << 20)
#define TITLE_BYTES (2 * SWL_CHROME_WORD_BYTES + 64)
#define PROCESS_ITSELF "\xff" /* in place of a thread's id */

static uint64_t hash(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

static int fail_too_many(struct swl_error *error)
{
    return swl_fail(error, SWL_ERROR_LIMIT,
                    "it is beyond the limit of %u threads or %u GPUs; trace fewer at once",
                    SWL_MAX_LANES, SWL_MAX_DEVICES - 1);
}

int swl_chrome_find_lane(struct swl_chrome_lanes *lanes, const struct swl_chrome_event *event,
                         enum swl_chrome_place place, struct swl_error *error)
{
    uint64_t within = hash(event->process) + place;
    uint32_t index = swl_map_get_text(&lanes->places, event->thread, within);
    if (index != SWL_MAP_NONE)
        return (int)index;
    if ((index = (uint32_t)lanes->all.count) == SWL_MAX_LANES)
        return fail_too_many(error);
    struct swl_chrome_lane *lane = swl_array_push(&lanes->all);
    if (lane)
        *lane = (struct swl_chrome_lane){ strdup(event->process), strdup(event->thread),
                                          .place = place };
    if (!lane || !lane->process || !lane->thread ||
        !swl_map_put_text(&lanes->places, event->thread, within, index))
        return swl_fail_memory(error);
    return (int)index;
}

int swl_chrome_name_lane(struct swl_chrome_lanes *lanes, const struct swl_chrome_event *event,
                         struct swl_error *error)
{
    bool of_thread = !strcmp(event->name, "thread_name");
    if (!*event->title || (!of_thread && strcmp(event->name, "process_name") != 0) ||
        lanes->titles.count == MOST_TITLES)
        return 0;
    char **title = swl_array_push(&lanes->titles);
    if (!title || !(*title = strdup(event->title)) ||
        !swl_map_put_text(&lanes->title_places, of_thread ? event->thread : PROCESS_ITSELF,
                          hash(event->process), (uint32_t)lanes->titles.count - 1))
        return swl_fail_memory(error);
    return 0;
}

static const char *title_of(const struct swl_chrome_lanes *lanes, const char *process,
                            const char *thread)
{
    uint32_t index = swl_map_get_text(&lanes->title_places, thread, hash(process));
    return index == SWL_MAP_NONE ? NULL : lanes->titles.items[index];
}

static bool is_number(const char *id)
{
    return *id >= '0' && *id <= '9';
}

static int order_ids(const char *one, const char *other)
{
    return SWL_ORDER(is_number(other), is_number(one)) ?: strverscmp(one, other);
}

static int by_ids(const void *left, const void *right)
{
    const struct swl_chrome_lane *one = *(struct swl_chrome_lane *const *)left;
    const struct swl_chrome_lane *other = *(struct swl_chrome_lane *const *)right;
    return SWL_ORDER(one->place == SWL_CHROME_THREAD, other->place == SWL_CHROME_THREAD)
               ?: order_ids(one->process, other->process)
               ?: SWL_ORDER(one->place, other->place)
               ?: order_ids(one->thread, other->thread);
}

/* Ids that are words are a profiler's own rows, beside which one process is still alone. */
static bool has_several_processes(const struct swl_chrome_lanes *lanes)
{
    const char *first = NULL;
    for (size_t i = 0; i < lanes->all.count; i++) {
        const struct swl_chrome_lane *lane = &lanes->all.items[i];
        if (lane->place != SWL_CHROME_THREAD || !is_number(lane->process))
            continue;
        if (first && strcmp(first, lane->process) != 0)
            return true;
        first = lane->process;
    }
    return false;
}

static char *put_id(char *at, const char *title, const char *noun, const char *id)
{
    if (!title && (is_number(id) || !*id))
        at = stpcpy(stpcpy(at, noun), *id ? " " : "");
    return stpcpy(at, title ?: id);
}

static int write_lane(const struct swl_chrome_lanes *lanes, const struct swl_chrome_lane *lane,
                      bool several, uint32_t role, struct swl_writer *writer,
                      struct swl_error *error)
{
    char name[TITLE_BYTES], *at = name;
    if (lane->place == SWL_CHROME_THREAD) {
        if (several || (*lane->process && !is_number(lane->process)))
            at = stpcpy(put_id(at, title_of(lanes, lane->process, PROCESS_ITSELF), "process",
                               lane->process),
                        " / ");
        put_id(at, title_of(lanes, lane->process, lane->thread), "thread", lane->thread);
    } else {
        stpcpy(put_id(at, NULL, "stream", lane->thread),
               lane->place == SWL_CHROME_STREAM ? "" : " annotations");
        role = lane->place == SWL_CHROME_STREAM ? SWL_WORKER : SWL_ANNOTATION;
    }
    struct swl_lane_meta meta = { lane->device, lane->number, name, .role = role };
    return swl_writer_meta(writer, swl_lane_meta_json(&meta), error);
}

static int write_device(const struct swl_chrome_lane *first, bool threads_are_host,
                        struct swl_writer *writer, struct swl_error *error)
{
    char gpu[TITLE_BYTES];
    bool threads = first->place == SWL_CHROME_THREAD;
    snprintf(gpu, sizeof gpu, "GPU %s", first->process);
    struct swl_device_meta device = { first->device,
                                      !threads           ? gpu
                                      : threads_are_host ? "host"
                                                         : "threads",
                                      threads && threads_are_host };
    struct swl_epoch_meta epoch = { first->device, .counter = { 1000000000, 64, .step_ticks = 1 } };
    if (first->device == SWL_MAX_DEVICES)
        return fail_too_many(error);
    int rc = swl_writer_meta(writer, swl_device_meta_json(&device), error);
    return rc < 0 ? rc : swl_writer_meta(writer, swl_epoch_meta_json(&epoch), error);
}

static bool starts_device(const struct swl_chrome_lane *before, const struct swl_chrome_lane *lane)
{
    return !before ||
           (before->place != SWL_CHROME_THREAD &&
            (lane->place == SWL_CHROME_THREAD || strcmp(before->process, lane->process) != 0));
}

int swl_chrome_write_lanes(struct swl_chrome_lanes *lanes, bool threads_are_host,
                           struct swl_writer *writer, struct swl_error *error)
{
    struct swl_chrome_lane **order = calloc(lanes->all.count + 1, sizeof(struct swl_chrome_lane *));
    if (!order)
        return swl_fail_memory(error);
    for (size_t i = 0; i < lanes->all.count; i++)
        order[i] = &lanes->all.items[i];
    qsort(order, lanes->all.count, sizeof(struct swl_chrome_lane *), by_ids);
    bool several = has_several_processes(lanes);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < lanes->all.count; i++) {
        struct swl_chrome_lane *lane = order[i], *before = i ? order[i - 1] : NULL;
        bool first = starts_device(before, lane);
        lanes->device_count += first;
        lane->device = lanes->device_count - 1;
        lane->number = first ? 0 : before->number + 1;
        if (!first || (rc = write_device(lane, threads_are_host, writer, error)) == 0)
            rc = write_lane(lanes, lane, several, threads_are_host ? SWL_HOST_THREAD : SWL_WORKER,
                            writer, error);
    }
    free(order);
    return rc;
}

void swl_chrome_lanes_free(struct swl_chrome_lanes *lanes)
{
    for (size_t i = 0; i < lanes->all.count; i++) {
        free(lanes->all.items[i].process);
        free(lanes->all.items[i].thread);
    }
    for (size_t i = 0; i < lanes->titles.count; i++)
        free(lanes->titles.items[i]);
    free(lanes->all.items);
    free(lanes->titles.items);
    swl_map_free(&lanes->places);
    swl_map_free(&lanes->title_places);
}
