/* Cores keep their numbers as lanes; scheduler threads and then orchestrator threads follow. */
#include "input/simpler/lanes.h"

#include "base/order.h"
#include "base/text.h"
#include "base/text_map.h"
#include "swl_region.h"
#include "json/value.h"

#include <inttypes.h>

enum category {
    KERNEL,
    SCHEDULER,
    ORCHESTRATOR
};

struct layout {
    struct swl_simpler *capture;
    SWL_ARRAY(struct swl_name_meta) names;
    struct swl_map name_places;
    json_t *pool;
    const struct swl_simpler_lanes *lanes;
    struct swl_error *error;
};

/* Names of one text but different `alias` read as one, and pair apart. */
static int find_name(struct layout *layout, const char *text, enum category category,
                     uint32_t alias, uint16_t *name)
{
    uint64_t key = (uint64_t)alias << 8 | category;
    uint32_t place = swl_map_get_text(&layout->name_places, text, key);
    if (place == SWL_MAP_NONE) {
        if ((place = (uint32_t)layout->names.count) == SWL_MAX_NAMES)
            return swl_fail(layout->error, SWL_ERROR_LIMIT, "it is beyond the limit of %u names",
                            SWL_MAX_NAMES);
        struct swl_name_meta *added = swl_array_push(&layout->names);
        if (!added || !(added->text = swl_pool_text(layout->pool, text)) ||
            !swl_map_put_text(&layout->name_places, text, key, place))
            return swl_fail_memory(layout->error);
        added->category = category;
    }
    *name = (uint16_t)place;
    return 0;
}

static const char *core_type(const struct swl_simpler *capture, uint32_t core)
{
    const json_t *types = json_object_get(capture->metadata, "core_types");
    return json_string_value(json_array_get(types, core)) ?: "core";
}

static const char *kernel_text(const struct swl_simpler *capture, int64_t id, char unnamed[32])
{
    snprintf(unnamed, 32, "kernel %" PRId64, id);
    const json_t *name = json_object_get(capture->kernel_names, unnamed + strlen("kernel "));
    return json_string_value(name) ?: unnamed;
}

/* Which vector core took which of two different kernels is not recorded, so both are named. */
static int name_kernel(struct layout *layout, struct swl_simpler_row *row)
{
    const struct swl_simpler *capture = layout->capture;
    uint32_t place = swl_map_get(&capture->task_places, row->task, 0);
    const int64_t *ids = place == SWL_MAP_NONE ? NULL : capture->tasks.items[place].kernels;
    bool matrix = !strcmp(core_type(capture, row->unit), "aic");
    int64_t one = !ids ? -1 : matrix ? ids[0] : ids[1] >= 0 ? ids[1] : ids[2];
    char unnamed[2][32];
    if (one < 0)
        return find_name(layout, "task", KERNEL, 0, &row->name);
    if (matrix || ids[2] < 0 || ids[2] == one)
        return find_name(layout, kernel_text(capture, one, unnamed[0]), KERNEL, 0, &row->name);
    json_t *both = json_sprintf("%s or %s", kernel_text(capture, one, unnamed[0]),
                                kernel_text(capture, ids[2], unnamed[1]));
    int rc = both ? find_name(layout, json_string_value(both), KERNEL, 0, &row->name)
                  : swl_fail_memory(layout->error);
    json_decref(both);
    return rc;
}

static uint32_t thread_of(const struct swl_simpler *capture, const struct swl_simpler_row *row)
{
    const json_t *threads = json_object_get(capture->metadata, "core_to_thread");
    json_int_t thread = row->kind == SWL_SIMPLER_DISPATCH
                            ? json_integer_value(json_array_get(threads, row->unit))
                            : row->unit;
    return thread > 0 && thread < SWL_SIMPLER_MOST_THREADS ? (uint32_t)thread : 0;
}

void swl_simpler_count_lanes(const struct swl_simpler *capture, struct swl_simpler_lanes *lanes)
{
    size_t listed = json_array_size(json_object_get(capture->metadata, "core_types"));
    lanes->cores = SWL_MAX(lanes->cores, (uint32_t)SWL_MIN(listed, SWL_SIMPLER_MOST_CORES));
    for (size_t i = 0; i < capture->rows.count; i++) {
        const struct swl_simpler_row *row = &capture->rows.items[i];
        uint32_t *threads =
            row->kind == SWL_SIMPLER_SUBMIT ? &lanes->orchestrators : &lanes->schedulers;
        if (row->kind <= SWL_SIMPLER_DISPATCH)
            lanes->cores = SWL_MAX(lanes->cores, row->unit + 1);
        if (row->kind != SWL_SIMPLER_KERNEL)
            *threads = SWL_MAX(*threads, thread_of(capture, row) + 1);
    }
    lanes->count = lanes->cores + lanes->schedulers + lanes->orchestrators;
}

/* A kernel comes right before its dispatch. Without runs, a serial that comes again is a later run.
 */
static int by_dispatch(const void *left, const void *right)
{
    const struct swl_simpler_row *one = left, *other = right;
    return SWL_ORDER(one->kind > SWL_SIMPLER_DISPATCH, other->kind > SWL_SIMPLER_DISPATCH)
               ?: SWL_ORDER(one->unit, other->unit)
               ?: SWL_ORDER(one->run, other->run)
               ?: SWL_ORDER(one->serial, other->serial)
               ?: SWL_ORDER(one->end_ticks, other->end_ticks)
               ?: SWL_ORDER(one->kind, other->kind);
}

static void join_dispatches(struct swl_simpler *capture)
{
    swl_array_sort(&capture->rows, by_dispatch);
    for (size_t i = 0; i < capture->rows.count; i++) {
        struct swl_simpler_row *row = &capture->rows.items[i];
        /* A finish that was stamped before its kernel's end sorts first. */
        for (size_t j = i - 1; j != i + 3 && row->kind == SWL_SIMPLER_DISPATCH; j += 2) {
            const struct swl_simpler_row *kernel =
                &capture->rows.items[j < capture->rows.count ? j : i];
            if (!row->has_task && kernel->kind == SWL_SIMPLER_KERNEL && kernel->unit == row->unit &&
                kernel->run == row->run && kernel->serial == row->serial) {
                row->task = kernel->task;
                row->has_task = true;
            }
        }
    }
}

static int place_row(struct layout *layout, struct swl_simpler_row *row)
{
    const struct swl_simpler *capture = layout->capture;
    if (row->kind == SWL_SIMPLER_KERNEL) {
        row->lane = row->unit;
        return name_kernel(layout, row);
    }
    row->lane = layout->lanes->cores + thread_of(capture, row);
    if (row->kind == SWL_SIMPLER_DISPATCH) /* one task may be in flight on many cores */
        return find_name(layout, "in flight", SCHEDULER, row->unit + 1, &row->name);
    if (row->kind == SWL_SIMPLER_PHASE)
        return find_name(layout, json_string_value(json_array_get(capture->phases, row->phase)),
                         SCHEDULER, 0, &row->name);
    row->lane += layout->lanes->schedulers;
    row->name = SWL_SIMPLER_NAME_SUBMIT;
    return 0;
}

static int write_lane(const struct layout *layout, uint32_t lane, struct swl_writer *writer)
{
    uint32_t thread = lane - layout->lanes->cores;
    char name[64];
    if (lane < layout->lanes->cores)
        snprintf(name, sizeof name, "%.*s %u", swl_text_fit(core_type(layout->capture, lane), 40),
                 core_type(layout->capture, lane), lane);
    else if (thread < layout->lanes->schedulers)
        snprintf(name, sizeof name, "scheduler %u", thread);
    else
        snprintf(name, sizeof name, "orchestrator %u", thread - layout->lanes->schedulers);
    struct swl_lane_meta meta = { 0, lane, name,
                                  .role =
                                      lane < layout->lanes->cores ? SWL_WORKER : SWL_SCHEDULER };
    return swl_writer_meta(writer, swl_lane_meta_json(&meta), layout->error);
}

int swl_simpler_lay_out(struct swl_simpler *capture, const struct swl_simpler_lanes *lanes,
                        struct swl_writer *writer, struct swl_error *error)
{
    static const char *const categories[] = { "kernel", "scheduler", "orchestrator" };
    static const struct swl_name_meta fixed[] = {
        [SWL_SIMPLER_NAME_RECEIVED] = { "receive_to_start_ticks", KERNEL },
        [SWL_SIMPLER_NAME_PROCESSED] = { "tasks_processed", SCHEDULER },
        [SWL_SIMPLER_NAME_CORE] = { "lane", SCHEDULER },
        [SWL_SIMPLER_NAME_LINK] = { "dependency", KERNEL },
        [SWL_SIMPLER_NAME_SUBMIT] = { "submit", ORCHESTRATOR },
    };
    struct layout layout = { capture, .pool = json_object(), .lanes = lanes, .error = error };
    int rc = layout.pool ? 0 : swl_fail_memory(error);
    join_dispatches(capture);
    for (size_t i = 0; rc == 0 && i < SWL_COUNT(fixed); i++)
        rc = find_name(&layout, fixed[i].text, fixed[i].category, 0, &(uint16_t){ 0 });
    for (size_t i = 0; rc == 0 && i < capture->rows.count; i++)
        rc = place_row(&layout, &capture->rows.items[i]);
    for (uint32_t lane = 0; rc == 0 && lane < lanes->count; lane++)
        if (!capture->epoch ||
            lane < json_array_size(json_object_get(capture->metadata, "core_types")))
            rc = write_lane(&layout, lane, writer);
    struct swl_names_meta names = { .first_epoch = capture->epoch,
                                    .last_epoch = capture->epoch,
                                    .name_count = (uint32_t)layout.names.count,
                                    .names = layout.names.items,
                                    .category_count = SWL_COUNT(categories),
                                    .categories = categories };
    if (rc == 0)
        rc = swl_writer_names(writer, &names, error);
    free(layout.names.items);
    swl_map_free(&layout.name_places);
    json_decref(layout.pool);
    return rc;
}
