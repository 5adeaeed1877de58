#include "nvtx/names.h"

#include "base/array.h"
#include "base/map.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <wchar.h>
#include <xxhash.h>

#define TEXT_BYTES 1024
#define DEFAULT_DOMAIN "nvtx"
#define CACHED_NAMES 256

static struct {
    pthread_mutex_t lock;
    SWL_ARRAY(char *) texts;
    struct swl_map by_hash, categories, threads; /* each to a place in `texts` */
    atomic_uint thread_namings;
} kept = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void lock(void)
{
    pthread_mutex_lock(&kept.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&kept.lock);
}

void nvtx_names_start(void)
{
    pthread_atfork(lock, unlock, unlock);
}

/* By hand, since the C library converts only in the job's locale. */
static const char *narrow(const wchar_t *wide, char text[TEXT_BYTES])
{
    char *at = text;
    for (; *wide && at < text + TEXT_BYTES - 5; wide++) {
        uint32_t point = (uint32_t)*wide <= 0x10ffff ? (uint32_t)*wide : 0xfffd;
        int more = (point > 0x7f) + (point > 0x7ff) + (point > 0xffff);
        *at++ = (char)(point >> 6 * more | (more ? 0xff80u >> more : 0));
        while (more--)
            *at++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    }
    *at = 0;
    return text;
}

static const char *text_of(int32_t kind, const void *text, char buffer[TEXT_BYTES])
{
    if (!text || kind < NVTX_NARROW || kind > NVTX_REGISTERED)
        return "(unnamed)";
    return kind == NVTX_WIDE ? narrow(text, buffer) : text;
}

/* Under the lock. */
static uint32_t place_of(const char *text)
{
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    uint32_t place = swl_map_get(&kept.by_hash, hash.low64, hash.high64);
    if (place != SWL_MAP_NONE || !swl_array_reserve(&kept.texts, kept.texts.count + 1))
        return place;
    if (!(kept.texts.items[kept.texts.count] = strdup(text)))
        return SWL_MAP_NONE;
    place = (uint32_t)kept.texts.count++;
    swl_map_put(&kept.by_hash, hash.low64, hash.high64, place);
    return place;
}

static const char *text_at(uint32_t place)
{
    return place == SWL_MAP_NONE ? NULL : kept.texts.items[place];
}

const char *nvtx_keep(enum nvtx_text_kind kind, const void *text)
{
    char buffer[TEXT_BYTES];
    lock();
    const char *result = text_at(place_of(text_of((int32_t)kind, text, buffer)));
    unlock();
    return result;
}

static void assign(struct swl_map *map, uint64_t first, uint64_t second, const char *text)
{
    lock();
    uint32_t place = text ? place_of(text) : SWL_MAP_NONE;
    if (place != SWL_MAP_NONE)
        swl_map_put(map, first, second, place);
    unlock();
}

static const char *look_up(const struct swl_map *map, uint64_t first, uint64_t second)
{
    lock();
    const char *text = text_at(swl_map_get(map, first, second));
    unlock();
    return text;
}

void nvtx_name_category(const char *domain, uint32_t category, const char *kept_name)
{
    assign(&kept.categories, (uintptr_t)domain, category, kept_name);
}

void nvtx_name_thread(uint32_t thread_id, const char *kept_name)
{
    assign(&kept.threads, thread_id, 0, kept_name);
    kept.thread_namings++;
}

const char *nvtx_new_thread_name(void)
{
    static _Thread_local unsigned seen;
    if (seen == kept.thread_namings)
        return NULL;
    seen = kept.thread_namings;
    uint32_t id = (uint32_t)syscall(SYS_gettid);
    lock();
    const char *name = text_at(swl_map_get(&kept.threads, id, 0));
    swl_map_remove(&kept.threads, id, 0);
    unlock();
    return name;
}

/* swl_host_name() takes a lock that all of the job's threads share. */
static swl_name name_of(const char *category, const char *text, size_t length)
{
    static _Thread_local struct {
        uint64_t hash;
        swl_name name;
    } cache[CACHED_NAMES];
    uint64_t hash = XXH3_64bits_withSeed(text, length, XXH3_64bits(category, strlen(category))) | 1;
    size_t slot = (hash >> 1) % CACHED_NAMES;
    if (cache[slot].hash != hash) {
        char *part = strndup(text, length);
        cache[slot].hash = hash;
        cache[slot].name = swl_host_name(category, part ? part : text);
        free(part);
    }
    return cache[slot].name;
}

static const char *category_of(const char *domain, uint32_t number, char buffer[TEXT_BYTES])
{
    const char *name = number ? look_up(&kept.categories, (uintptr_t)domain, number) : NULL;
    if (!name || !domain)
        return name ? name : domain ? domain : DEFAULT_DOMAIN;
    snprintf(buffer, TEXT_BYTES, "%s:%s", domain, name);
    return buffer;
}

static void add_argument(struct nvtx_mark *mark, const char *category, const char *text,
                         int64_t value)
{
    mark->arguments[mark->argument_count].name = name_of(category, text, strlen(text));
    mark->arguments[mark->argument_count++].value = value;
}

static void add_payload(struct nvtx_mark *mark, const char *category,
                        const struct nvtx_event *event)
{
    if (event->payload_kind == NVTX_U64 || event->payload_kind == NVTX_I64)
        add_argument(mark, category, "payload", event->payload.i64);
    else if (event->payload_kind == NVTX_U32)
        add_argument(mark, category, "payload", event->payload.u32);
    else if (event->payload_kind == NVTX_I32)
        add_argument(mark, category, "payload", event->payload.i32);
}

/*
 * PyTorch writes "aten::mm, seq = 7, op_id = 81, sizes = ...", which would make every call a name
 * of its own. Returns the length of what comes before those numbers.
 */
static size_t take_serials(struct nvtx_mark *mark, const char *category, const char *text)
{
    static const char *const serials[][2] = { { ", seq = ", "seq" }, { ", op_id = ", "op_id" } };
    size_t length = strlen(text);
    for (size_t i = 0; i < SWL_COUNT(serials) && strchr(text, '='); i++) {
        const char *found = strstr(text, serials[i][0]);
        const char *digits = found ? found + strlen(serials[i][0]) : "";
        if (*digits >= '0' && *digits <= '9') {
            add_argument(mark, category, serials[i][1], strtoll(digits, NULL, 10));
            length = SWL_MIN(length, (size_t)(found - text));
        }
    }
    return length;
}

void nvtx_describe(const char *domain, const struct nvtx_event *event, struct nvtx_mark *mark)
{
    static const struct nvtx_event blank;
    char text_buffer[TEXT_BYTES], category_buffer[TEXT_BYTES];
    if (!event)
        event = &blank;
    const char *category = category_of(domain, event->category, category_buffer);
    const char *text = text_of(event->text_kind, event->text, text_buffer);
    mark->argument_count = 0;
    add_payload(mark, category, event);
    mark->name = name_of(category, text, take_serials(mark, category, text));
}
