/* `swimlane info`: what one capture holds. */
#include "base/quantity.h"
#include "capture/format.h"
#include "cli/inventory.h"
#include "cli/selection.h"
#include "cli/text/table.h"
#include "clock/clock.h"
#include "report/info/inventory.h"
#include "report/place.h"

#include <inttypes.h>

#define MOST_SEGMENTS 8

static const char help[] =
    "Usage: swimlane info [--json] CAPTURE\n"
    "\n"
    "Shows what a capture holds: its host, devices and lanes, each clock with its measured rate\n"
    "and its bound, and how many markers were kept and lost.\n"
    "\n"
    "Options:\n"
    "  --json                Print JSON, as schema/info.json describes it\n" CLI_STRICT_HELP "\n"
    "Examples:\n"
    "  swimlane info run.swl\n"
    "  swimlane info --json run.swl\n";

static void fact(struct cli_table *table, const char *key, const char *value)
{
    if (!value)
        return;
    cli_text_cell(table, key);
    cli_text_cell(table, value);
}

static struct swl_phrase ending(const struct swl_timeline_rank *rank)
{
    if (!rank->complete)
        return swl_phrase("not complete: it has no final chunk");
    if (rank->end.job_status >= 0)
        return swl_phrase("complete; the job exited with %d", rank->end.job_status);
    return swl_phrase("complete (%s)", rank->end.reason);
}

static void print_capture(const struct swl_timeline *timeline)
{
    const struct swl_timeline_rank *rank = timeline->ranks;
    const struct swl_capture_meta *meta = &rank->meta;
    const struct swl_marker_totals *markers = &rank->markers;
    struct cli_table table = CLI_TABLE("", "~");
    fact(&table, "capture", rank->path);
    fact(&table, "state", ending(rank).text);
    fact(&table, "made by", meta->producer);
    if (meta->rank >= 0)
        fact(&table, "rank",
             swl_phrase(meta->world_size < 0 ? "%d" : "%d of %d", meta->rank, meta->world_size)
                 .text);
    fact(&table, "run", meta->run_id);
    fact(&table, "host", meta->host_name);
    fact(&table, "host clock",
         swl_phrase("%s%s", meta->stated_times ? "" : SWL_HOST_CLOCK_KIND ", ",
                    meta->host_instance ?: "boot ID unknown")
             .text);
    if (rank->wall_offset_ns && timeline->end_ns > timeline->begin_ns)
        fact(&table, "time",
             swl_phrase("%s from %s", swl_show_ns(timeline->end_ns - timeline->begin_ns).text,
                        swl_show_wall(timeline->begin_ns + rank->wall_offset_ns).text)
                 .text);
    for (void *at = json_object_iter(meta->labels); at;
         at = json_object_iter_next(meta->labels, at)) {
        cli_text_cell(&table, "label");
        cli_cell(&table, "%s=%s", json_object_iter_key(at),
                 json_string_value(json_object_iter_value(at)));
    }
    fact(&table, "trigger", meta->trigger);
    fact(&table, "categories", meta->categories);
    cli_text_cell(&table, "markers");
    cli_cell(&table, "%s emitted = %s kept + %s lost + %s evicted (%s)",
             swl_show_count(markers->kept + markers->lost + markers->evicted).text,
             swl_show_count(markers->kept).text, swl_show_count(markers->lost).text,
             swl_show_count(markers->evicted).text, markers->exact ? "exact" : "lower bounds");
    cli_table_print(&table, stdout);
}

/* A short run limits the rate only loosely, and one number would claim too much. */
static struct swl_phrase rate_phrase(double hz, double least_hz, double most_hz)
{
    if (most_hz - least_hz <= 2 * hz * SWL_CLOCK_FAR_PPM / 1e6)
        return swl_phrase("measured %s", swl_show_hz(hz).text);
    return swl_phrase("measured between %s and %s", swl_show_hz(least_hz).text,
                      swl_show_hz(most_hz).text);
}

static void print_segments(const struct swl_timeline *timeline,
                           const struct swl_clock_report *report)
{
    for (size_t i = 0; report->change_count && i < SWL_MIN(report->segment_count, MOST_SEGMENTS);
         i++) {
        const struct swl_clock_segment *segment = &report->segments[i];
        cli_paragraph(
            stdout, CLI_PLAIN, "      %s to %s into the run: %s",
            swl_show_ns(segment->begin.ns - timeline->begin_ns).text,
            swl_show_ns(segment->end.ns - timeline->begin_ns).text,
            segment->measured_hz > 0
                ? rate_phrase(segment->measured_hz, segment->least_hz, segment->most_hz).text
                : "unknown");
    }
    if (report->segment_count > MOST_SEGMENTS)
        cli_paragraph(stdout, CLI_PLAIN, "      --json lists the other segments");
}

static void print_clock(const struct swl_timeline *timeline, const struct swl_timeline_epoch *epoch,
                        size_t index)
{
    const struct swl_clock *clock = epoch->clocks[index];
    const struct swl_clock_report *report = swl_clock_report(clock);
    struct swl_phrase who = { "" }, rate = { "rate not measured" };
    if (epoch->meta.counter.per_lane)
        who = swl_phrase("lane %" PRIu32 ": ", epoch->device->lanes[index].meta.lane);
    if (report->measured_hz > 0)
        rate = rate_phrase(report->measured_hz, report->least_hz, report->most_hz);
    if (!report->placed) {
        cli_paragraph(stdout, CLI_YELLOW, "    %sunplaced: no facts bound its ticks", who.text);
        return;
    }
    struct swl_host_range range = swl_timeline_stamped(epoch, index);
    cli_paragraph(stdout, CLI_PLAIN, "    %s%s; bound %s (median), %s (most); %zu segment%s",
                  who.text, rate.text, swl_show_ns(swl_clock_median_error_ns(clock, range)).text,
                  swl_show_ns(swl_clock_max_error_ns(clock, range)).text, report->segment_count,
                  swl_plural(report->segment_count));
    print_segments(timeline, report);
}

static void print_epoch(const struct swl_timeline *timeline, const struct swl_timeline_epoch *epoch)
{
    const struct swl_counter_info *counter = &epoch->meta.counter;
    cli_paragraph(stdout, CLI_PLAIN,
                  "  epoch %" PRIu32 " (%s): " SWL_DEVICE_CLOCK_KIND ", %" PRIu32 " bits, %s %s",
                  epoch->meta.epoch, swl_cause_word(epoch->meta.cause), counter->bits ?: 64,
                  counter->declared_hz ? "declared" : "no declared",
                  counter->declared_hz ? swl_show_hz((double)counter->declared_hz).text : "rate");
    cli_paragraph(stdout, CLI_PLAIN, "    instance %s", epoch->meta.instance);
    for (size_t i = 0; i < epoch->clock_count; i++)
        if (epoch->clocks[i])
            print_clock(timeline, epoch, i);
}

static void print_device(const struct swl_timeline *timeline,
                         const struct swl_timeline_device *device)
{
    struct cli_table table =
        CLI_TABLE(">lane", "name", "role", "publishing", ">markers kept", ">lost", ">evicted");
    table.indent = 2;
    putchar('\n');
    cli_paragraph(stdout, CLI_BOLD, "device %" PRIu32 ": %s%s", device->meta.device,
                  device->meta.name, device->vanished ? " (vanished)" : "");
    if (device->rank->meta.stated_times)
        cli_paragraph(stdout, CLI_PLAIN, "  times are the trace's own, which states no bound");
    else if (device->meta.host_clock)
        cli_paragraph(stdout, CLI_PLAIN, "  stamped with the host clock");
    else
        for (size_t i = 0; i < device->epoch_count; i++)
            print_epoch(timeline, &device->epochs[i]);
    for (const struct swl_timeline_lane *lane = device->lanes;
         lane < device->lanes + device->lane_count; lane++) {
        cli_cell(&table, "%" PRIu32, lane->meta.lane);
        cli_text_cell(&table, lane->meta.name);
        cli_text_cell(&table, swl_role_word(lane->meta.role));
        cli_text_cell(&table, lane->flags & SWL_LANE_BATCHED ? "batched" : "eager");
        cli_text_cell(&table, swl_show_count(lane->markers.kept).text);
        cli_text_cell(&table, swl_show_count(lane->markers.lost).text);
        cli_style_cell(&table, lane->markers.lost ? CLI_RED : CLI_PLAIN);
        cli_text_cell(&table,
                      lane->markers.evicted ? swl_show_count(lane->markers.evicted).text : NULL);
    }
    cli_table_print(&table, stdout);
}

static int report(struct swl_timeline *timeline, bool json)
{
    struct swl_error error;
    if (timeline->rank_count > 1)
        cli_usage_error("info takes one capture, and that holds %zu; name one of them, or use "
                        "'swimlane check'",
                        timeline->rank_count);
    if (swl_read_through(timeline, &error) < 0)
        return cli_fail(&error);
    if (json)
        cli_print_json(swl_info_json(timeline));
    else
        print_capture(timeline);
    for (size_t i = 0; !json && i < timeline->ranks->device_count; i++)
        print_device(timeline, &timeline->ranks->devices[i]);
    cli_warn_findings(timeline);
    return CLI_FINE;
}

static int run(int argc, char **argv)
{
    return cli_inventory(argc, argv, report);
}

CLI_COMMAND(2, "info", "Show what a capture holds: devices, clocks, bounds and loss", help, run)
