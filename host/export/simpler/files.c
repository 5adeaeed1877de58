#include "export/simpler/files.h"

#include "export/simpler/cycles.h"
#include "export/simpler/tokens.h"
#include "json/writer.h"

#include <inttypes.h>

#define RUN_EPOCH 1 /* each file holds one run */

static void print_core_types(const struct swl_block *block, struct swl_output *output)
{
    const struct swl_timeline_device *device = block->epoch->device;
    const struct swl_timeline_lane *lane = device->lanes;
    uint32_t count = block->core_count;
    swl_output_format(output, "\"num_cores\": %" PRIu32 ", \"core_types\": [", count);
    for (uint32_t core = 0; core < count; core++) {
        while (lane->meta.lane < core)
            lane++;
        swl_output_format(output, "%s\"%s\"", core ? ", " : "",
                          lane->meta.lane == core && swl_is_matrix_core(lane) ? "aic" : "aiv");
    }
    swl_output_text(output, "]");
}

static void print_metadata(const struct swl_simpler_source *source, struct swl_output *output)
{
    const struct swl_block *block = source->block;
    const char *axis = block->epoch->device->rank->axis;
    int64_t least_ns = block->cycles.earliest_ns + source->monotonic_offset_ns;
    int64_t most_ns = block->cycles.latest_ns + source->monotonic_offset_ns;
    swl_output_format(output,
                      "\"metadata\": {\"runtime\": \"tensormap_and_ringbuffer\", "
                      "\"clock_freq_hz\": %" PRIu64 ", ",
                      block->cycles.hz);
    print_core_types(block, output);
    if (axis && !strncmp(axis, SWL_BOOT_ID_PREFIX, strlen(SWL_BOOT_ID_PREFIX))) {
        char boot_id[160];
        axis += strlen(SWL_BOOT_ID_PREFIX);
        snprintf(boot_id, sizeof boot_id, "%.*s", (int)strcspn(axis, "/"), axis);
        swl_output_text(output, ",\n \"host_clock_domain_id\": ");
        swl_output_json_text(output, boot_id);
    }
    if (block->epoch->placed)
        swl_output_format(
            output,
            ",\n \"clock_alignment\": {\"status\": \"bounded\", "
            "\"device_anchor_cycles\": %" PRIu64 ", \"host_anchor_ns\": %" PRId64
            ", \"host_anchor_min_ns\": %" PRId64 ", \"host_anchor_max_ns\": %" PRId64 "}",
            block->cycles.first, least_ns + (most_ns - least_ns) / 2, least_ns, most_ns);
    swl_output_text(output, "}");
}

/* A JSON array whose items come from a table. */
struct listing {
    const struct swl_block *block;
    struct swl_output *output;
    bool has_items;
};

static void start_item(struct listing *listing)
{
    swl_output_text(listing->output, listing->has_items ? ",\n " : "\n ");
    listing->has_items = true;
}

static int print_columns(struct listing *listing, const uint64_t *columns, size_t count)
{
    start_item(listing);
    char *at = swl_output_room(listing->output, count * (SWL_DECIMAL_BYTES + 2));
    for (size_t i = 0; i < count; i++)
        at = swl_put_u64(i ? mempcpy(at, ", ", 2) : mempcpy(at, "[", 1), columns[i]);
    listing->output->at = mempcpy(at, "]", 1);
    return 0;
}

static int print_core_row(void *context, void *record)
{
    const struct swl_block *block = ((struct listing *)context)->block;
    const struct swl_block_row *row = record;
    uint64_t columns[] = { row->lane,
                           row->token,
                           row->serial,
                           swl_cycles_of(block, row->begin),
                           swl_cycles_of(block, row->end),
                           block->cycles.are_ns ? 0 : row->received_ticks,
                           RUN_EPOCH };
    return print_columns(context, columns, SWL_COUNT(columns));
}

static int print_dispatch(void *context, void *record)
{
    const struct swl_block *block = ((struct listing *)context)->block;
    const struct swl_block_row *row = record;
    uint64_t columns[] = { row->lane, row->serial, swl_cycles_of(block, row->begin),
                           swl_cycles_of(block, row->end), RUN_EPOCH };
    return print_columns(context, columns, SWL_COUNT(columns));
}

static int print_task(void *context, void *record)
{
    struct swl_output *output = ((struct listing *)context)->output;
    const struct swl_block_task *task = record;
    start_item(context);
    swl_output_text(output, "{\"task_id\": \"");
    swl_output_u64(output, task->token);
    swl_output_text(output, "\", \"scope\": \"auto\", \"kernel_ids\": [");
    swl_output_i64(output, task->kernels[0]);
    swl_output_text(output, ", ");
    swl_output_i64(output, task->kernels[1]);
    swl_output_text(output, ", -1], \"args\": []}");
    return 0;
}

static int print_table(const struct swl_simpler_source *source, struct swl_sorter *table,
                       swl_sorted_fn *print, struct swl_output *output)
{
    struct listing listing = { source->block, .output = output };
    return swl_sorter_walk(table, print, &listing, source->error);
}

int swl_simpler_records(const struct swl_simpler_source *source, struct swl_output *output)
{
    struct swl_block_tables *tables = source->tables;
    swl_output_format(output, "{\"chip_swimlane_level\": %d,\n",
                      tables->matched_dispatches ? 2 : 1);
    print_metadata(source, output);
    swl_output_text(output, ",\n\"aicore_tasks\": [");
    int rc = print_table(source, &tables->cores, print_core_row, output);
    swl_output_text(output, "],\n\"scheduler_tasks\": {\"producer\": \"aicpu\", \"records\": [");
    rc = rc ?: print_table(source, &tables->dispatches, print_dispatch, output);
    swl_output_text(output, "]}}\n");
    return rc;
}

int swl_simpler_dependencies(const struct swl_simpler_source *source, struct swl_output *output)
{
    struct listing edges = { .output = output };
    swl_output_text(output, "{\"tasks\": [");
    int rc = print_table(source, &source->tables->tasks, print_task, output);
    swl_output_text(output, "],\n\"tensors\": [],\n\"edges\": [");
    for (size_t i = 0; i < source->block->edges.count; i++) {
        uint64_t tokens[2];
        if (!swl_block_edge_tokens(source->block, i, tokens))
            continue;
        start_item(&edges);
        swl_output_format(output,
                          "{\"pred\": \"%" PRIu64 "\", \"succ\": \"%" PRIu64
                          "\", \"arg\": -1, \"source\": \"explicit\"}",
                          tokens[0], tokens[1]);
    }
    swl_output_text(output, "]}\n");
    return rc;
}

int swl_simpler_name_map(const struct swl_simpler_source *source, struct swl_output *output)
{
    const struct swl_block *block = source->block;
    swl_output_text(output,
                    "{\"level\": 2, \"orchestrator_name\": null, \"callable_id_to_name\": {");
    for (size_t i = 0, printed = 0; i < block->labels.count; i++) {
        if (!block->labels.items[i])
            continue;
        swl_output_format(output, "%s\n \"%zu\": ", printed++ ? "," : "", i);
        swl_output_json_text(output, block->labels.items[i]->text);
    }
    swl_output_text(output, "}}\n");
    return 0;
}

/* The merger starts a block anywhere that it fits in runner_run, so that span carries the bound. */
void swl_simpler_host_log(const struct swl_simpler_source *source, struct swl_output *output)
{
    const struct swl_block *block = source->block;
    int64_t begin_ns = block->cycles.earliest_ns + source->monotonic_offset_ns;
    int64_t length_ns =
        block->cycles.latest_ns - block->cycles.earliest_ns + block->cycles.extent_ns;
    const struct {
        int depth;
        const char *name, *more;
        int64_t begin_ns, length_ns;
    } spans[] = {
        { 1, "chip.run.runner_run", "", begin_ns, length_ns },
        { 2, "chip.run.runner_run.device_wall", " clk=dev", 0, block->cycles.extent_ns },
        { 0, "chip.run", " run_epoch=1", begin_ns, length_ns },
    };
    for (size_t i = 0; i < SWL_COUNT(spans); i++)
        swl_output_format(output,
                          "[mono_ns=%" PRId64 "][T0x1][TIMING] emit_host_span: [STRACE] v=1 pid=%u "
                          "tid=%u inv=%u hid=0000000000000001 depth=%d name=%s ts=%" PRId64
                          " dur=%" PRId64 "%s\n",
                          begin_ns + length_ns, source->pid, source->pid, source->invocation,
                          spans[i].depth, spans[i].name, spans[i].begin_ns, spans[i].length_ns,
                          spans[i].more);
}
