#include "capture/catalog.h"

#include "capture/facts.h"
#include "capture/name_tables.h"
#include "capture/scan.h"
#include "json/fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SENTENCES 20

struct catalog {
    struct swl_catalog shown;
    json_t *pool;
    struct swl_name_tables names;
};

struct loader {
    struct catalog *catalog;
    const struct swl_catalog_options *options;
    const struct swl_part *parts;
    struct swl_error *error;
    struct swl_map places; /* of whatever is listed, until the lists are sorted */
    bool has_part;
    uint32_t part; /* the latest number that a record gave */
    size_t damage_count;
    struct swl_facts facts;
};

enum listing {
    DEVICES,
    LANES,
    EPOCHS,
    COUNTERS
};

/* The item that is listed under that key, made zeroed if there is none. NULL when memory is out. */
#define listed(loader, array, listing, device, number)                                  \
    (swl_array_reserve(array, (array)->count + 1)                                       \
         ? find_or_add(&(loader)->places, (uint64_t)(listing) << 32 | (device), number, \
                       (array)->items, &(array)->count, sizeof *(array)->items)         \
         : NULL)

static void *find_or_add(struct swl_map *places, uint64_t first, uint64_t second, void *items,
                         size_t *count, size_t item_bytes)
{
    size_t place = swl_map_get(places, first, second);
    if (place == SWL_MAP_NONE) {
        if (!swl_map_put(places, first, second, (uint32_t)*count))
            return NULL;
        place = (*count)++;
    }
    return (char *)items + place * item_bytes;
}

static struct swl_catalog_device *device_of(struct loader *loader, uint32_t number)
{
    struct swl_catalog_device *device =
        listed(loader, &loader->catalog->shown.devices, DEVICES, number, 0);
    if (device)
        device->meta.device = number;
    return device;
}

static struct swl_catalog_lane *lane_of(struct loader *loader, uint32_t device, uint32_t number)
{
    struct swl_catalog_device *owner = device_of(loader, device);
    struct swl_catalog_lane *lane =
        owner ? listed(loader, &owner->lanes, LANES, device, number) : NULL;
    if (lane) {
        lane->meta.device = device;
        lane->meta.lane = number;
    }
    return lane;
}

static struct swl_catalog_epoch *epoch_of(struct loader *loader, uint32_t device, uint32_t number)
{
    struct swl_catalog_device *owner = device_of(loader, device);
    struct swl_catalog_epoch *epoch =
        owner ? listed(loader, &owner->epochs, EPOCHS, device, number) : NULL;
    if (epoch) {
        epoch->meta.device = device;
        epoch->meta.epoch = number;
    }
    return epoch;
}

static int tell_damage(struct loader *loader, const char *sentence)
{
    const char **place = swl_array_push(&loader->catalog->shown.damage);
    return place && (*place = swl_pool_text(loader->catalog->pool, sentence))
               ? 0
               : swl_fail_memory(loader->error);
}

static int add_damage(void *context, const char *sentence)
{
    struct loader *loader = context;
    return ++loader->damage_count <= MOST_SENTENCES ? tell_damage(loader, sentence) : 0;
}

static bool add_note(struct swl_catalog *shown, const char *sentence)
{
    const char **place = swl_array_push(&shown->notes);
    if (place)
        *place = sentence;
    return place;
}

static bool take_capture(struct loader *loader, const struct swl_capture_meta *meta)
{
    struct swl_catalog *shown = &loader->catalog->shown;
    uint32_t oldest = loader->has_part ? shown->meta.part : meta->part;
    bool fine = true;
    if (loader->has_part && meta->part > loader->part && meta->part - loader->part > 1) {
        char sentence[128];
        snprintf(sentence, sizeof sentence,
                 "the parts between %" PRIu32 " and %" PRIu32
                 " are missing; put all its parts in one folder",
                 loader->part, meta->part);
        fine = add_damage(loader, sentence) == 0;
    }
    loader->has_part = true;
    loader->part = meta->part;
    json_decref(shown->meta.labels);
    shown->meta = *meta;
    shown->meta.part = oldest;
    json_incref(shown->meta.labels);
    return fine;
}

static bool take_about_device(struct loader *loader, uint32_t number, const struct swl_meta *meta,
                              const json_t *record)
{
    struct swl_catalog_device *device = device_of(loader, number);
    if (!device)
        return false;
    if (meta->kind == SWL_META_NAMES) {
        device->missing_names = SWL_MAX(device->missing_names, meta->names.missing);
        return swl_name_tables_add(&loader->catalog->names, &meta->names, record,
                                   loader->catalog->pool);
    }
    if (meta->kind == SWL_META_DEVICE) {
        device->meta = meta->device;
    } else {
        device->ended = true;
        device->end = meta->device_end;
    }
    return true;
}

static bool take_epoch(struct loader *loader, const struct swl_epoch_meta *meta)
{
    struct swl_catalog_epoch *epoch = epoch_of(loader, meta->device, meta->epoch);
    if (!epoch)
        return false;
    epoch->meta = *meta;
    device_of(loader, meta->device)->ended = false; /* one that vanished may come back */
    return true;
}

static bool take_lane(struct loader *loader, const struct swl_lane_meta *meta)
{
    struct swl_catalog_lane *lane = lane_of(loader, meta->device, meta->lane);
    if (lane)
        lane->meta = *meta;
    return lane;
}

/* False when memory is out. */
static bool take_meta(struct loader *loader, const struct swl_meta *meta, const json_t *record)
{
    struct swl_catalog *shown = &loader->catalog->shown;
    switch (meta->kind) {
    case SWL_META_CAPTURE:
        return take_capture(loader, &meta->capture);
    case SWL_META_DEVICE:
        return take_about_device(loader, meta->device.device, meta, record);
    case SWL_META_NAMES:
        return take_about_device(loader, meta->names.device, meta, record);
    case SWL_META_DEVICE_END:
        return take_about_device(loader, meta->device_end.device, meta, record);
    case SWL_META_EPOCH:
        return take_epoch(loader, &meta->epoch);
    case SWL_META_LANE:
        return take_lane(loader, &meta->lane);
    case SWL_META_DAMAGE:
        return add_damage(loader, meta->text) == 0;
    case SWL_META_NOTE:
        return add_note(shown, meta->text);
    case SWL_META_CLOCKS:
        shown->first_clocks = shown->has_clocks ? shown->first_clocks : meta->clocks;
        shown->last_clocks = meta->clocks;
        shown->has_clocks = true;
        break;
    case SWL_META_END:
        shown->end = meta->end;
        break;
    case SWL_META_UNKNOWN:
        break;
    }
    return true;
}

static int take_record(struct loader *loader, size_t part, const struct swl_chunk *chunk,
                       const json_t *record)
{
    struct swl_meta meta;
    int rc = swl_meta_parse(record, loader->catalog->pool, &meta, loader->error);
    if (rc == SWL_ERROR_FORMAT)
        return SWL_SCAN_MALFORMED;
    if (rc < 0) {
        swl_error_name(loader->error, loader->parts[part].path);
        return rc;
    }
    loader->catalog->shown.complete =
        chunk->header.type == SWL_CHUNK_END && meta.kind == SWL_META_END;
    return take_meta(loader, &meta, record) ? 0 : swl_fail_memory(loader->error);
}

static int take_facts(struct loader *loader, const struct swl_payload *payload)
{
    const struct swl_facts_header *header = &loader->facts.header;
    if (!swl_facts_unpack(payload, &loader->facts))
        return SWL_SCAN_MALFORMED;
    struct swl_catalog_epoch *epoch = epoch_of(loader, header->device, header->epoch);
    struct swl_catalog_counter *counter =
        epoch ? listed(loader, &epoch->counters, COUNTERS, header->device,
                       (uint64_t)header->epoch << 32 | header->counter)
              : NULL;
    if (!counter || !swl_array_reserve(&counter->facts, counter->facts.count + header->count))
        return swl_fail_memory(loader->error);
    counter->counter = header->counter;
    for (uint32_t i = 0; i < header->count; i++)
        counter->facts.items[counter->facts.count++] = loader->facts.items[i];
    return 0;
}

static int take_markers(struct loader *loader, size_t part, const struct swl_chunk *chunk)
{
    const struct swl_markers_header *header = &chunk->markers;
    struct swl_catalog_lane *lane = lane_of(loader, header->device, header->lane);
    if (!lane || !epoch_of(loader, header->device, header->epoch))
        return swl_fail_memory(loader->error);
    lane->last = (struct swl_catalog_chunk){ part, chunk->offset, *header };
    if (!lane->has_chunks)
        lane->first = lane->last;
    lane->has_chunks = true;
    const struct swl_catalog_options *options = loader->options;
    int rc = options->markers ? options->markers(options->context, part, chunk) : 0;
    return SWL_MIN(rc, 0);
}

static int take_chunk(void *context, size_t part, const struct swl_chunk *chunk,
                      const struct swl_payload *payload, json_t *record)
{
    struct loader *loader = context;
    struct swl_catalog *shown = &loader->catalog->shown;
    shown->last.ns = SWL_MAX(shown->last.ns, chunk->header.written_ns);
    shown->complete = false;
    if (record)
        return take_record(loader, part, chunk, record);
    if (chunk->header.type == SWL_CHUNK_MARKERS)
        return take_markers(loader, part, chunk);
    return chunk->header.type == SWL_CHUNK_FACTS ? take_facts(loader, payload) : 0;
}

static int compare_numbers(const void *left, const void *right, void *number_offset)
{
    uint32_t a, b;
    memcpy(&a, (const char *)left + *(size_t *)number_offset, sizeof a);
    memcpy(&b, (const char *)right + *(size_t *)number_offset, sizeof b);
    return (a > b) - (a < b);
}

#define sort_by(array, member)                                                       \
    if ((array)->count)                                                              \
    qsort_r((array)->items, (array)->count, sizeof *(array)->items, compare_numbers, \
            &(size_t){ offsetof(__typeof__(*(array)->items), member) })

/* Ticks of an epoch whose record is lost must not pass for those of any other. */
static bool name_instance(struct loader *loader, struct swl_epoch_meta *meta)
{
    const char *id = loader->catalog->shown.meta.id;
    json_t *whole =
        json_sprintf("unknown:%s.%" PRIu32 ".%" PRIu32, id ? id : "", meta->device, meta->epoch);
    meta->instance = whole ? swl_pool_text(loader->catalog->pool, json_string_value(whole)) : NULL;
    json_decref(whole);
    return meta->instance;
}

static int finish(struct loader *loader)
{
    struct swl_catalog *shown = &loader->catalog->shown;
    swl_name_tables_sort(&loader->catalog->names);
    sort_by(&shown->devices, meta.device);
    for (size_t i = 0; i < shown->devices.count; i++) {
        struct swl_catalog_device *device = &shown->devices.items[i];
        sort_by(&device->lanes, meta.lane);
        sort_by(&device->epochs, meta.epoch);
        for (size_t j = 0; j < device->epochs.count; j++) {
            struct swl_catalog_epoch *epoch = &device->epochs.items[j];
            sort_by(&epoch->counters, counter);
            if (!epoch->meta.instance && !name_instance(loader, &epoch->meta))
                return swl_fail_memory(loader->error);
        }
    }
    char in_all[64];
    snprintf(in_all, sizeof in_all, "it is damaged in %zu places in all", loader->damage_count);
    return loader->damage_count > MOST_SENTENCES ? tell_damage(loader, in_all) : 0;
}

int swl_catalog_open(const struct swl_part *parts, size_t part_count,
                     const struct swl_catalog_options *options, struct swl_catalog **out,
                     struct swl_error *error)
{
    struct catalog *catalog = calloc(1, sizeof *catalog);
    struct loader *loader = calloc(1, sizeof *loader);
    int rc = catalog && loader && (catalog->pool = json_object()) ? 0 : swl_fail_memory(error);
    if (rc == 0) {
        catalog->shown.meta.rank = catalog->shown.meta.world_size = catalog->shown.end.job_status =
            -1;
        loader->catalog = catalog;
        loader->options = options;
        loader->parts = parts;
        loader->error = error;
        struct swl_scan scan = { loader, options->quick, .chunk = take_chunk,
                                 .damage = add_damage };
        if ((rc = swl_scan(parts, part_count, &scan, error)) == 0)
            rc = finish(loader);
        swl_map_free(&loader->places);
    }
    free(loader);
    if (rc < 0)
        swl_catalog_close((struct swl_catalog *)catalog);
    else
        *out = &catalog->shown;
    return rc;
}

bool swl_catalog_name(const struct swl_catalog *catalog, uint32_t device, uint32_t epoch,
                      uint32_t table, uint32_t name, const char **text, const char **category)
{
    return swl_name_tables_find(&((const struct catalog *)catalog)->names, device, epoch, table,
                                name, text, category);
}

bool swl_catalog_resolve(struct swl_catalog *catalog, const swl_symbols *symbols)
{
    struct catalog *whole = (struct catalog *)catalog;
    return swl_name_tables_resolve(&whole->names, symbols, whole->pool);
}

static void drop_counters(struct swl_catalog_epoch *epoch)
{
    for (size_t i = 0; i < epoch->counters.count; i++)
        free(epoch->counters.items[i].facts.items);
    free(epoch->counters.items);
    memset(&epoch->counters, 0, sizeof epoch->counters);
}

void swl_catalog_drop_facts(struct swl_catalog *catalog)
{
    for (size_t i = 0; i < catalog->devices.count; i++)
        for (size_t j = 0; j < catalog->devices.items[i].epochs.count; j++)
            drop_counters(&catalog->devices.items[i].epochs.items[j]);
}

void swl_catalog_close(struct swl_catalog *catalog)
{
    if (!catalog)
        return;
    struct catalog *whole = (struct catalog *)catalog;
    swl_catalog_drop_facts(catalog);
    for (size_t i = 0; i < catalog->devices.count; i++) {
        free(catalog->devices.items[i].epochs.items);
        free(catalog->devices.items[i].lanes.items);
    }
    free(catalog->devices.items);
    free(catalog->damage.items);
    free(catalog->notes.items);
    json_decref(catalog->meta.labels);
    swl_name_tables_free(&whole->names);
    json_decref(whole->pool);
    free(whole);
}
