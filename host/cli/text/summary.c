#include "cli/text/summary.h"

#include "base/quantity.h"
#include "cli/text/summary_cores.h"
#include "cli/text/summary_lead.h"
#include "cli/text/table.h"

#include <inttypes.h>
#include <math.h>

#define SCREEN_LINES 23 /* and one for the prompt */
#define LEAST_NAMES 3
#define MOST_VALUES 3
#define MOST_PATH_STEPS 20

static void time_cell(struct cli_table *table, int64_t ns)
{
    cli_text_cell(table, swl_show_ns(ns).text);
}

/* An empty column is left out, so these appear only where some row has any. */
static void rare_time_cell(struct cli_table *table, int64_t ns)
{
    cli_text_cell(table, ns ? swl_show_ns(ns).text : NULL);
}

static void rare_count_cell(struct cli_table *table, uint64_t count)
{
    cli_text_cell(table, count ? swl_show_count(count).text : NULL);
}

static void print_table(struct cli_table *table, size_t count, size_t most_rows)
{
    if (count)
        putchar('\n');
    table->indent = 2;
    table->whole = most_rows == SIZE_MAX;
    cli_table_print(table, stdout);
    if (count > most_rows)
        cli_paragraph(stdout, CLI_PLAIN, "  and %zu more, which --all lists", count - most_rows);
}

static struct swl_phrase rate_phrase(double rate, const char *unit)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
    size_t prefix = 0;
    for (; fabs(rate) >= 999.5 && prefix + 1 < SWL_COUNT(prefixes); prefix++)
        rate /= 1000;
    return isnan(rate) ? (struct swl_phrase){ "" }
                       : swl_phrase("%.3g %s%s/s", rate, prefixes[prefix], unit);
}

static void print_rates(const struct swl_breakdown *breakdown, size_t most_rows)
{
    struct cli_table table = CLI_TABLE("name", ">by", ">compute rate", ">jointly", ">data rate",
                                       ">jointly", ">not closed");
    size_t count = 0;
    for (size_t i = 0; i < breakdown->names.count; i++) {
        const struct swl_figures *figures = &breakdown->names.items[i].figures;
        const struct swl_sums *sums = &figures->sums;
        if (!(sums->flops.ns || sums->bytes.ns || sums->unfinished) || count++ >= most_rows)
            continue;
        cli_text_cell(&table, breakdown->names.items[i].label->text);
        cli_text_cell(&table, breakdown->names.items[i].label->by);
        cli_text_cell(&table, rate_phrase(swl_work_rate(sums->flops), "flop").text);
        cli_text_cell(&table, breakdown->device
                                  ? NULL
                                  : rate_phrase(figures->joint_flops_per_s, "flop").text);
        cli_text_cell(&table, rate_phrase(swl_work_rate(sums->bytes), "B").text);
        cli_text_cell(&table,
                      breakdown->device ? NULL : rate_phrase(figures->joint_bytes_per_s, "B").text);
        rare_count_cell(&table, sums->unfinished);
    }
    print_table(&table, count, most_rows);
}

static void print_rows(const struct swl_breakdown *breakdown, bool names, size_t most_rows)
{
    struct cli_table table =
        CLI_TABLE(names ? "name" : "category", ">by", ">count", ">total", ">self",
                  ">self/lane time", ">median", ">p99", ">max", ">rate");
    const struct swl_row *rows = names ? breakdown->names.items : breakdown->categories.items;
    size_t count = names ? breakdown->names.count : breakdown->categories.count;
    for (const struct swl_row *row = rows; row < rows + SWL_MIN(count, most_rows); row++) {
        const struct swl_figures *figures = &row->figures;
        bool overlaps = figures->count && figures->sums.overlapping == figures->count;
        cli_text_cell(&table, names ? row->label->text : row->label->category);
        cli_text_cell(&table, names ? row->label->by : NULL);
        cli_text_cell(&table, swl_show_count(figures->count).text);
        time_cell(&table, figures->sums.total_ns);
        cli_text_cell(&table, overlaps ? "-" : swl_show_ns(figures->sums.self_ns).text);
        cli_cell(&table, overlaps ? "overlapping" : "%.1f%%",
                 swl_percent(figures->sums.self_ns, breakdown->time.elapsed_ns));
        cli_text_cell(&table, figures->count ? swl_show_ns(figures->median.ns).text : "-");
        cli_text_cell(&table, figures->count ? swl_show_ns(figures->p99.ns).text : "-");
        cli_text_cell(&table, figures->count ? swl_show_ns(figures->max_ns).text : "-");
        cli_text_cell(&table, most_rows == SIZE_MAX ? NULL
                              : figures->sums.flops.ns
                                  ? rate_phrase(swl_work_rate(figures->sums.flops), "flop").text
                                  : rate_phrase(swl_work_rate(figures->sums.bytes), "B").text);
    }
    print_table(&table, count, most_rows);
}

static struct swl_phrase part_phrase(const char *what, int64_t ns)
{
    return ns ? swl_phrase(" + %s %s", swl_show_ns(ns).text, what) : (struct swl_phrase){ "" };
}

static void print_breakdown(const char *title, const struct swl_breakdown *breakdown)
{
    const struct swl_lane_time *time = &breakdown->time;
    cli_paragraph(stdout, CLI_BOLD, "%s", title);
    cli_paragraph(stdout, CLI_PLAIN, "  lane time over %zu lane%s: %s = %s busy + %s idle%s%s%s%s",
                  breakdown->lane_count, swl_plural(breakdown->lane_count),
                  swl_show_ns(time->elapsed_ns).text, swl_show_ns(time->busy_ns).text,
                  swl_show_ns(time->idle_ns).text,
                  part_phrase("in spans that did not close", time->unfinished_ns).text,
                  part_phrase("waiting for room", time->blocked_ns).text,
                  part_phrase("hidden by loss", time->unknown_ns).text,
                  part_phrase("in other spans", time->elapsed_ns - time->busy_ns - time->idle_ns -
                                                    time->unfinished_ns - time->blocked_ns -
                                                    time->unknown_ns)
                      .text);
    print_rows(breakdown, false, SIZE_MAX);
    print_rows(breakdown, true, SIZE_MAX);
}

static void print_lanes(const struct swl_lane_summary *lanes, size_t count)
{
    struct cli_table table = CLI_TABLE(">lane", "name", ">tasks", ">busy", ">idle", ">other",
                                       ">first start", ">last end", ">markers lost");
    for (const struct swl_lane_summary *lane = lanes; lane < lanes + count; lane++) {
        const struct swl_lane_time *time = &lane->time;
        cli_cell(&table, "%" PRIu32, lane->lane->meta.lane);
        cli_text_cell(&table, lane->lane->meta.name);
        cli_text_cell(&table, swl_show_count(lane->tasks.count).text);
        time_cell(&table, time->busy_ns);
        time_cell(&table, time->idle_ns);
        rare_time_cell(&table, time->elapsed_ns - time->busy_ns - time->idle_ns);
        cli_text_cell(&table,
                      lane->track ? swl_show_ns(lane->first_ns - lane->origin_ns).text : "-");
        cli_text_cell(&table,
                      lane->track ? swl_show_ns(lane->last_ns - lane->origin_ns).text : "-");
        cli_cell(&table, "%s%s", swl_show_count(lane->lost).text, lane->lost_uncounted ? "+" : "");
        cli_style_cell(&table, swl_lost_any(lane) ? CLI_RED : CLI_PLAIN);
    }
    print_table(&table, count, SIZE_MAX);
}

static void print_devices(const struct swl_summary *summary)
{
    const struct swl_lane_summary *lanes = summary->lanes.items;
    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct swl_breakdown *breakdown = &summary->devices.items[i];
        print_breakdown(swl_phrase("%s: %s",
                                   swl_device_phrase(summary->timeline, breakdown->device).text,
                                   breakdown->device->meta.name)
                            .text,
                        breakdown);
        print_rates(summary->devices.count > 1 ? breakdown : &summary->combined, SIZE_MAX);
        print_lanes(lanes, breakdown->lane_count);
        lanes += breakdown->lane_count;
        putchar('\n');
    }
    if (summary->devices.count > 1) {
        print_breakdown("Combined", &summary->combined);
        print_rates(&summary->combined, SIZE_MAX);
        putchar('\n');
    }
}

static size_t count_values(const struct swl_values *values, bool arguments)
{
    size_t count = 0;
    for (size_t i = 0; i < values->rows.count; i++)
        count += (values->rows.items[i].owner != NULL) == arguments;
    return count;
}

static void print_values(const struct swl_values *values, bool arguments, size_t most_rows)
{
    struct cli_table table = CLI_TABLE(arguments ? "argument" : "counter", "of", ">by", ">count",
                                       ">least", ">mean", ">most");
    size_t count = 0;
    for (size_t i = 0; i < values->rows.count; i++) {
        const struct swl_value_row *row = &values->rows.items[i];
        if ((row->owner != NULL) != arguments || count++ >= most_rows)
            continue;
        cli_text_cell(&table, row->label->text);
        cli_text_cell(&table, row->owner ? row->owner->text : NULL);
        cli_text_cell(&table, row->owner ? row->owner->by : NULL);
        cli_text_cell(&table, swl_show_count(row->values.count).text);
        cli_cell(&table, "%" PRId64, row->values.least);
        cli_cell(&table, "%.6g", swl_value_mean(row));
        cli_cell(&table, "%" PRId64, row->values.most);
    }
    print_table(&table, SWL_MIN(count, most_rows), most_rows);
}

static void wait_cells(struct cli_table *table, const struct swl_wait *wait)
{
    rare_time_cell(table, wait->input_ns);
    rare_time_cell(table, wait->lane_ns);
    rare_time_cell(table, wait->idle_ns);
}

static void print_latest_starts(const struct swl_timeline *timeline, const struct swl_waits *waits)
{
    struct cli_table table = CLI_TABLE("longest waits", "where", ">wait", ">for input", ">for lane",
                                       ">unexplained", "last input");
    for (const struct swl_late_start *late = waits->latest;
         late < waits->latest + waits->latest_count; late++) {
        cli_text_cell(&table, swl_span_phrase(&late->task).text);
        cli_text_cell(&table, swl_lane_phrase(timeline, late->task.track->lane).text);
        time_cell(&table, swl_wait_ns(&late->wait));
        wait_cells(&table, &late->wait);
        cli_text_cell(&table, late->input.track ? swl_span_phrase(&late->input).text : NULL);
    }
    print_table(&table, waits->latest_count, SIZE_MAX);
}

static void print_waits(const struct swl_timeline *timeline, const struct swl_waits *waits,
                        size_t most_rows)
{
    struct cli_table table = CLI_TABLE("name", ">count", ">median", ">max", ">total", ">for input",
                                       ">for lane", ">unexplained", ">unresolved");
    if (!waits->names.count)
        return;
    cli_paragraph(stdout, CLI_BOLD, "Waits, from a task's dispatch or last input to its start");
    for (size_t i = 0; i < SWL_MIN(waits->names.count, most_rows); i++) {
        const struct swl_wait_row *row = &waits->names.items[i];
        cli_text_cell(&table, row->label->text);
        cli_text_cell(&table, swl_show_count(row->count).text);
        time_cell(&table, row->median_ns);
        time_cell(&table, row->max_ns);
        time_cell(&table, swl_wait_ns(&row->sum));
        wait_cells(&table, &row->sum);
        rare_count_cell(&table, row->unresolved);
    }
    print_table(&table, waits->names.count, most_rows);
    print_latest_starts(timeline, waits);
    if (waits->unmatched)
        cli_paragraph(stdout, CLI_YELLOW, "  %s dispatches and links found no task%s",
                      swl_show_count(waits->unmatched).text,
                      waits->overflowed ? ", some for want of room; select a window" : "");
    putchar('\n');
}

static void print_path(const struct swl_timeline *timeline, const struct swl_waits *waits,
                       size_t most_rows)
{
    struct cli_table table =
        CLI_TABLE("task", "where", ">work", ">wait", ">for dispatch", ">for lane", ">unexplained");
    int64_t work_ns = 0, wait_ns = 0;
    for (size_t i = 0; i < waits->path.count; i++) {
        const struct swl_step *step = &waits->path.items[i];
        swl_add(&work_ns, step->work_ns);
        swl_add(&wait_ns, swl_wait_ns(&step->wait));
        if (i >= most_rows)
            continue;
        cli_text_cell(&table, swl_span_phrase(&step->task).text);
        cli_text_cell(&table, swl_lane_phrase(timeline, step->task.track->lane).text);
        time_cell(&table, step->work_ns);
        time_cell(&table, swl_wait_ns(&step->wait));
        rare_time_cell(&table, step->wait.dispatch_ns);
        rare_time_cell(&table, step->wait.lane_ns);
        rare_time_cell(&table, step->wait.idle_ns);
    }
    if (waits->path.count)
        cli_paragraph(stdout, CLI_BOLD, "Critical path: %zu steps, %s of work and %s of waiting",
                      waits->path.count, swl_show_ns(work_ns).text, swl_show_ns(wait_ns).text);
    else
        cli_paragraph(stdout, CLI_PLAIN,
                      "No critical path: no selected task is linked to another.");
    print_table(&table, waits->path.count, most_rows);
    putchar('\n');
}

/* What the figures leave out. */
static size_t print_scope(const struct swl_timeline *timeline)
{
    if (!timeline->markers.evicted)
        return 0;
    return cli_paragraph(stdout, CLI_YELLOW,
                         "%s%s earlier markers were evicted, by --keep or an overwriting ring. "
                         "Each lane's tasks, times and first start "
                         "are only of what it kept.",
                         timeline->markers.exact ? "" : "At least ",
                         swl_show_count(timeline->markers.evicted).text);
}

/* Names, and then counters, take what the lead leaves of the screen. A table costs two lines. */
static void fill_screen(const struct swl_diagnosis *diagnosis, size_t used_lines)
{
    const struct swl_breakdown *combined = &diagnosis->summary->combined;
    size_t rows = SCREEN_LINES - SWL_MIN(used_lines + 3, SCREEN_LINES);
    size_t counters = SWL_MIN(count_values(&diagnosis->usage.values, false), MOST_VALUES);
    if (rows < LEAST_NAMES + counters + 2)
        counters = 0;
    rows = SWL_MAX(rows - (counters ? counters + 2 : 0), 1);
    print_rows(combined, true, rows);
    print_values(&diagnosis->usage.values, false, counters);
    if (combined->names.count <= rows)
        cli_paragraph(stdout, CLI_PLAIN,
                      "--all adds each device and lane, categories, arguments and waits.");
}

void cli_print_summary(const struct swl_diagnosis *diagnosis, const struct swl_waits *waits,
                       bool all)
{
    const struct swl_summary *summary = diagnosis->summary;
    size_t lines = cli_print_lead(diagnosis, all);
    lines += print_scope(summary->timeline);
    if (all) {
        print_values(&diagnosis->usage.values, false, SIZE_MAX);
        print_values(&diagnosis->usage.values, true, SIZE_MAX);
        putchar('\n');
        print_devices(summary);
        cli_print_preemption(&diagnosis->preemption, true);
        print_waits(summary->timeline, waits, SIZE_MAX);
    } else {
        fill_screen(diagnosis, lines + cli_print_preemption(&diagnosis->preemption, false));
    }
    if (waits->has_path && !all)
        putchar('\n');
    if (waits->has_path)
        print_path(summary->timeline, waits, all ? SIZE_MAX : MOST_PATH_STEPS);
}
