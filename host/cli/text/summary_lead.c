#include "cli/text/summary_lead.h"

#include "base/quantity.h"
#include "cli/text/table.h"
#include "report/causes/evidence.h"
#include "report/causes/sentence.h"
#include "report/info/inventory.h"

#include <inttypes.h>
#include <math.h>

#define MOST_CAUSES 2
#define MOST_KINDS 4

/* A command is not wrapped, so that it can be pasted. */
static size_t print_causes(const struct swl_diagnosis *diagnosis, bool all)
{
    const struct swl_causes *causes = &diagnosis->causes;
    size_t shown = all ? causes->all.count : SWL_MIN(causes->all.count, MOST_CAUSES), lines = 0;
    if (!shown)
        return cli_paragraph(stdout, CLI_BOLD, "%s", diagnosis->finding);
    for (size_t i = 0; i < shown; i++) {
        lines += cli_paragraph(stdout, CLI_BOLD, "%s", causes->all.items[i].sentence);
        lines += cli_line(stdout, "  See: %s",
                          swl_evidence_command(diagnosis, &causes->all.items[i]).text);
    }
    if (shown < causes->all.count)
        lines +=
            cli_paragraph(stdout, CLI_PLAIN, "--all lists %zu more.", causes->all.count - shown);
    return lines;
}

static struct swl_phrase difference_phrase(const struct swl_timeline *timeline,
                                           const struct swl_slow_step *slow)
{
    if (!slow->label)
        return (struct swl_phrase){ "" };
    return swl_phrase("%s more in %s%s%s", swl_show_ns(slow->extra_ns).text,
                      swl_name_phrase(slow->label).text, slow->lane ? " on " : "",
                      slow->lane ? swl_lane_phrase(timeline, slow->lane).text : "");
}

static size_t print_steps(const struct swl_diagnosis *diagnosis, bool all)
{
    const struct swl_steps *steps = &diagnosis->usage.steps;
    const struct swl_timeline *timeline = diagnosis->summary->timeline;
    if (!steps->all.count)
        return 0;
    const struct swl_run_step *slowest = &steps->all.items[steps->slowest->step];
    size_t lines = cli_paragraph(
        stdout, CLI_PLAIN, "%s step%s%s: median %s, p99 %s. Step %" PRIu64 " took longest, %s%s%s.",
        swl_show_count(steps->all.count).text, swl_plural(steps->all.count),
        steps->cut_short ? " (later ones are left out)" : "", swl_show_ns(steps->median_ns).text,
        swl_show_ns(steps->p99_ns).text, slowest->number, swl_show_ns(slowest->longest_ns).text,
        steps->slowest->label ? ": " : "", difference_phrase(timeline, steps->slowest).text);
    struct cli_table table = CLI_TABLE(">step", ">length", "~against a usual one");
    for (size_t i = 0; all && i < steps->slowest_count; i++) {
        const struct swl_run_step *step = &steps->all.items[steps->slowest[i].step];
        cli_cell(&table, "%" PRIu64, step->number);
        cli_text_cell(&table, swl_show_ns(step->longest_ns).text);
        cli_text_cell(&table, difference_phrase(timeline, &steps->slowest[i]).text);
    }
    table.indent = 2;
    return lines + cli_table_print(&table, stdout);
}

static void share_cell(struct cli_table *table, int64_t part_ns, int64_t whole_ns)
{
    cli_text_cell(table,
                  part_ns ? swl_phrase("%.1f%%", swl_percent(part_ns, whole_ns)).text : NULL);
}

static size_t print_kinds(const struct swl_diagnosis *diagnosis, size_t most_rows)
{
    struct cli_table table = CLI_TABLE("role", "kind", ">lanes", ">lane time", ">busy", ">waiting",
                                       ">idle", ">other", ">markers lost");
    for (size_t i = 0; i < SWL_MIN(diagnosis->kinds.count, most_rows); i++) {
        const struct swl_kind_time *kind = &diagnosis->kinds.items[i];
        const struct swl_lane_time *time = &kind->time;
        cli_text_cell(&table, swl_role_word(kind->kind->role));
        cli_text_cell(&table, kind->kind->name);
        cli_text_cell(&table, swl_show_count(kind->lane_count).text);
        cli_text_cell(&table, swl_show_ns(time->elapsed_ns).text);
        cli_cell(&table, "%.1f%%", swl_percent(time->busy_ns, time->elapsed_ns));
        share_cell(&table, kind->wait_ns, time->elapsed_ns);
        cli_cell(&table, "%.1f%%", swl_percent(time->idle_ns - kind->wait_ns, time->elapsed_ns));
        share_cell(&table, time->elapsed_ns - time->busy_ns - time->idle_ns, time->elapsed_ns);
        cli_text_cell(&table, kind->lost ? swl_show_count(kind->lost).text : NULL);
        cli_style_cell(&table, CLI_RED);
    }
    table.indent = 2;
    return cli_table_print(&table, stdout);
}

static struct swl_phrase owner_phrase(const char *owner, int64_t ns, int64_t idle_ns)
{
    double share = swl_percent(ns, idle_ns);
    return share < 0.5 ? (struct swl_phrase){ "" } : swl_phrase("%.0f%% %s, ", share, owner);
}

static size_t print_idle(const struct swl_idle_parts *idle)
{
    int64_t idle_ns = idle->unexplained_ns;
    for (size_t owner = 0; owner < SWL_OWNERS; owner++)
        swl_add(&idle_ns, idle->ns[owner]);
    if (idle_ns == idle->unexplained_ns)
        return 0;
    return cli_paragraph(
        stdout, CLI_PLAIN, "Workers have no task for %s: %s%s%s%s%.0f%% unexplained.",
        swl_show_ns(idle_ns).text, owner_phrase("host", idle->ns[SWL_OWNER_HOST], idle_ns).text,
        owner_phrase("scheduler", idle->ns[SWL_OWNER_SCHEDULER], idle_ns).text,
        owner_phrase("inputs", idle->ns[SWL_OWNER_INPUT], idle_ns).text,
        owner_phrase("transfers", idle->ns[SWL_OWNER_TRANSFER], idle_ns).text,
        swl_percent(idle->unexplained_ns, idle_ns));
}

static struct swl_phrase hidden_phrase(const char *what, struct swl_overlap overlap)
{
    return overlap.ns ? swl_phrase("Compute hides %.0f%% of %s of %s. ",
                                   swl_percent(overlap.hidden_ns, overlap.ns),
                                   swl_show_ns(overlap.ns).text, what)
                      : (struct swl_phrase){ "" };
}

static void add_overlap(struct swl_overlap *sum, struct swl_overlap more)
{
    swl_add(&sum->ns, more.ns);
    swl_add(&sum->hidden_ns, more.hidden_ns);
}

/* The latency is that of the device where it is longest. */
static size_t print_devices(const struct swl_idle *idle)
{
    struct swl_device_use sum = { 0 };
    for (size_t i = 0; i < idle->devices.count; i++) {
        const struct swl_device_use *device = &idle->devices.items[i];
        swl_add_idle(&sum.idle, &device->idle);
        sum.launches += device->launches;
        sum.latency_median_ns = SWL_MAX(sum.latency_median_ns, device->latency_median_ns);
        if (!device->out_of_order) {
            add_overlap(&sum.communication, device->communication);
            add_overlap(&sum.transfer, device->transfer);
        }
    }
    size_t lines = print_idle(&sum.idle);
    struct swl_phrase launches = swl_phrase(
        "%s %s after a median of %s%s.", swl_show_count(sum.launches).text,
        sum.launches == 1 ? "launch starts its task" : "launches start their tasks",
        idle->devices.count > 1 ? "at most " : "", swl_show_ns(sum.latency_median_ns).text);
    if (sum.launches || sum.communication.ns || sum.transfer.ns)
        lines += cli_paragraph(
            stdout, CLI_PLAIN, "%s%s%s", hidden_phrase("communication", sum.communication).text,
            hidden_phrase("transfers", sum.transfer).text, sum.launches ? launches.text : "");
    return lines;
}

size_t cli_print_lead(const struct swl_diagnosis *diagnosis, bool all)
{
    size_t lines = print_causes(diagnosis, all) + 1;
    putchar('\n');
    lines += print_steps(diagnosis, all);
    lines += print_devices(&diagnosis->idle);
    return lines + print_kinds(diagnosis, all ? SIZE_MAX : MOST_KINDS);
}
