#include "export/simpler/files.h"

#include "json/writer.h"

#include <inttypes.h>

static void print_core_types(const struct swl_block *block, struct swl_output *output)
{
    const struct swl_timeline_device *device = block->epoch->device;
    const struct swl_timeline_lane *lane = device->lanes;
    uint32_t count = block->cores.items[block->cores.count - 1].lane + 1;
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
    int64_t least_ns = block->earliest_ns + source->monotonic_offset_ns;
    int64_t most_ns = block->latest_ns + source->monotonic_offset_ns;
    swl_output_format(output,
                      "\"metadata\": {\"runtime\": \"tensormap_and_ringbuffer\", "
                      "\"clock_freq_hz\": %" PRIu64 ", ",
                      block->hz);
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
            block->first_ticks, least_ns + (most_ns - least_ns) / 2, least_ns, most_ns);
    swl_output_text(output, "}");
}

static void print_row(struct swl_output *output, bool first, const uint64_t *columns, size_t count)
{
    swl_output_text(output, first ? "\n [" : ",\n [");
    for (size_t i = 0; i < count; i++) {
        swl_output_u64(output, columns[i]);
        swl_output_text(output, i + 1 < count ? ", " : "]");
    }
}

void swl_simpler_records(const struct swl_simpler_source *source, struct swl_output *output)
{
    const struct swl_block *block = source->block;
    swl_output_format(output, "{\"chip_swimlane_level\": %d,\n", block->matched_dispatches ? 2 : 1);
    print_metadata(source, output);
    swl_output_text(output, ",\n\"aicore_tasks\": [");
    for (size_t i = 0; i < block->cores.count; i++) {
        const struct swl_block_row *row = &block->cores.items[i];
        uint64_t columns[] = {
            row->lane,           row->token, row->serial, row->begin.ticks, row->end.ticks,
            row->received_ticks, 1
        };
        print_row(output, !i, columns, SWL_COUNT(columns));
    }
    swl_output_text(output, "],\n\"scheduler_tasks\": {\"producer\": \"aicpu\", \"records\": [");
    for (size_t i = 0, printed = 0; i < block->dispatches.count; i++) {
        const struct swl_block_row *row = &block->dispatches.items[i];
        uint64_t columns[] = { row->lane, row->serial, row->begin.ticks, row->end.ticks, 1 };
        if (row->serial)
            print_row(output, !printed++, columns, SWL_COUNT(columns));
    }
    swl_output_text(output, "]}}\n");
}

void swl_simpler_dependencies(const struct swl_simpler_source *source, struct swl_output *output)
{
    const struct swl_block *block = source->block;
    swl_output_text(output, "{\"tasks\": [");
    for (size_t i = 0; i < block->tasks.count; i++) {
        const struct swl_block_task *task = &block->tasks.items[i];
        swl_output_format(output,
                          "%s\n {\"task_id\": \"%" PRIu64
                          "\", \"scope\": \"auto\", \"kernel_ids\": "
                          "[%" PRId64 ", %" PRId64 ", -1], \"args\": []}",
                          i ? "," : "", task->token, task->kernels[0], task->kernels[1]);
    }
    swl_output_text(output, "],\n\"tensors\": [],\n\"edges\": [");
    for (size_t i = 0, printed = 0; i < block->edges.count; i++) {
        const struct swl_block_edge *edge = &block->edges.items[i];
        if (edge->seen == 3 && edge->ends[0] != edge->ends[1])
            swl_output_format(output,
                              "%s\n {\"pred\": \"%" PRIu64 "\", \"succ\": \"%" PRIu64
                              "\", \"arg\": -1, \"source\": \"explicit\"}",
                              printed++ ? "," : "", edge->ends[0], edge->ends[1]);
    }
    swl_output_text(output, "]}\n");
}

void swl_simpler_name_map(const struct swl_simpler_source *source, struct swl_output *output)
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
}

/* The merger starts a block anywhere that it fits in runner_run, so that span carries the bound. */
void swl_simpler_host_log(const struct swl_simpler_source *source, struct swl_output *output)
{
    const struct swl_block *block = source->block;
    int64_t begin_ns = block->earliest_ns + source->monotonic_offset_ns;
    int64_t length_ns = block->latest_ns - block->earliest_ns + block->extent_ns;
    const struct {
        int depth;
        const char *name, *more;
        int64_t begin_ns, length_ns;
    } spans[] = {
        { 1, "chip.run.runner_run", "", begin_ns, length_ns },
        { 2, "chip.run.runner_run.device_wall", " clk=dev", 0, block->extent_ns },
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
