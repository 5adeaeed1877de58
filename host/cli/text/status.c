#include "cli/text/status.h"

#include "base/quantity.h"

#include <inttypes.h>

#define MOST_LANES 12
#define MOST_SPANS 6
#define MOST_GROUPS 8

static struct swl_phrase wall_phrase(const struct swl_timeline_rank *rank, int64_t ns)
{
    return swl_phrase("%s", rank->wall_offset_ns ? swl_show_wall(ns + rank->wall_offset_ns).text
                                                 : "an unknown time");
}

static struct swl_phrase time_of_day(int64_t wall_ns)
{
    return swl_phrase("%.12s", wall_ns ? swl_show_wall(wall_ns).text + strlen("2026-03-01 ") : "");
}

struct swl_phrase cli_age_phrase(const struct swl_open_span *open, bool in_cycles)
{
    if (in_cycles && open->age_cycles >= 0)
        return swl_phrase("%s cycle%s", swl_show_count((uint64_t)open->age_cycles).text,
                          swl_plural((uint64_t)open->age_cycles));
    return swl_phrase("%s", open->age_ns < 0 ? "?" : swl_show_time(open->age_ns).text);
}

static void add_span_cells(struct cli_table *table, const struct swl_open_span *open,
                           bool in_cycles)
{
    if (!open) {
        for (int i = 0; i < 3; i++)
            cli_text_cell(table, NULL);
        return;
    }
    cli_cell(table, "%*s%s%s", (int)SWL_MIN(open->depth, 8u), "", swl_span_phrase(&open->id).text,
             open->certain ? "" : " (perhaps)");
    cli_text_cell(table, cli_age_phrase(open, in_cycles).text);
    cli_text_cell(table, time_of_day(open->wall_ns).text);
}

enum cli_style cli_lane_style(const struct swl_lane_status *lane)
{
    static const enum cli_style styles[] = { CLI_RED,   CLI_RED,   CLI_YELLOW, CLI_YELLOW,
                                             CLI_GREEN, CLI_PLAIN, CLI_PLAIN };
    return lane->waits ? CLI_YELLOW : styles[lane->condition];
}

static void add_lane_rows(struct cli_table *table, const struct swl_timeline_lane *lane,
                          const struct swl_lane_status *status, bool all, bool in_cycles)
{
    size_t count = status->open.count, shown = all ? count : SWL_MIN(count, MOST_SPANS);
    for (size_t row = 0; row < SWL_MAX(shown, 1); row++) {
        bool first = !row, several = lane->device->rank->device_count > 1;
        cli_text_cell(table,
                      first && several ? swl_phrase("%" PRIu32, lane->meta.device).text : "");
        cli_text_cell(table, first ? swl_phrase("%" PRIu32, lane->meta.lane).text : "");
        cli_text_cell(table, first ? lane->meta.name : "");
        cli_text_cell(table, first ? swl_lane_state_word(status) : "");
        cli_style_cell(table, cli_lane_style(status));
        if (row + 1 == shown && shown < count &&
            swl_status_innermost(status) >= status->open.items + row)
            add_span_cells(table, swl_status_innermost(status), in_cycles);
        else
            add_span_cells(table, row < shown ? &status->open.items[row] : NULL, in_cycles);
        cli_text_cell(table,
                      first && status->last.track ? swl_span_phrase(&status->last).text : "");
        bool timed = status->silent_ns >= 0 && !swl_status_is_dump(lane->device->rank);
        cli_text_cell(table, first && timed ? swl_show_time(status->silent_ns).text : "");
    }
}

/* What the table cannot say of a lane. */
static void print_doubts(const struct swl_timeline *timeline, const struct swl_timeline_lane *lane,
                         const struct swl_lane_status *status, FILE *to)
{
    const struct swl_timeline_rank *rank = lane->device->rank;
    struct swl_phrase since = wall_phrase(rank, rank->last.ns - status->silent_ns);
    if (status->condition == SWL_LANE_IS_UNPUBLISHED && swl_status_is_dump(rank))
        cli_paragraph(to, CLI_YELLOW,
                      "  %s: its last markers may be unpublished; freeze a batched lane at a fault",
                      swl_lane_phrase(timeline, lane).text);
    else if (status->condition == SWL_LANE_IS_UNPUBLISHED)
        cli_paragraph(to, CLI_YELLOW, "  %s: unknown since %s; it publishes in batches",
                      swl_lane_phrase(timeline, lane).text, since.text);
    else if (status->unknown_begins)
        cli_paragraph(to, CLI_YELLOW,
                      "  %s: in %" PRIu32 " more, unknown since its full ring dropped the begins",
                      swl_lane_phrase(timeline, lane).text, status->unknown_begins);
}

static void print_lanes(const struct swl_status *status, const struct swl_timeline_rank *rank,
                        bool all, FILE *to)
{
    struct cli_table table = CLI_TABLE(">device", ">lane", "name", "state", "open span", ">age",
                                       ">began", "last finished", ">silent");
    const struct swl_timeline_lane *shown[MOST_LANES];
    size_t count = 0, left_out[SWL_LANE_IS_CLOSED + 1] = { 0 };
    table.indent = 2;
    for (unsigned condition = 0; condition <= SWL_LANE_IS_CLOSED; condition++) {
        for (size_t i = 0; i < rank->device_count; i++) {
            for (size_t j = 0; j < rank->devices[i].lane_count; j++) {
                const struct swl_timeline_lane *lane = &rank->devices[i].lanes[j];
                if (status->lanes[lane->index].condition != condition)
                    continue;
                if (all || count < MOST_LANES)
                    add_lane_rows(&table, lane, &status->lanes[lane->index], all,
                                  status->options.in_cycles);
                else
                    left_out[condition]++;
                if (count < MOST_LANES)
                    shown[count++] = lane;
            }
        }
    }
    cli_table_print(&table, to);
    for (unsigned condition = 0; condition <= SWL_LANE_IS_CLOSED; condition++)
        if (left_out[condition])
            cli_paragraph(to, CLI_PLAIN, "  and %zu more %s; --all lists them", left_out[condition],
                          swl_lane_condition_word(condition));
    for (size_t i = 0; i < count; i++)
        print_doubts(status->timeline, shown[i], &status->lanes[shown[i]->index], to);
}

/* "ranks 0-2, 4-27" */
static struct swl_phrase members_phrase(const struct swl_rank_status *group)
{
    struct swl_phrase phrase = swl_phrase(group->rank->meta.rank < 0 ? "captures" : "ranks");
    for (size_t i = 0; i < group->group_size; i++) {
        const struct swl_timeline_rank *first = group[i].rank;
        while (first->meta.rank >= 0 && i + 1 < group->group_size &&
               group[i + 1].rank->meta.rank == group[i].rank->meta.rank + 1)
            i++;
        struct swl_phrase item =
            first->meta.rank < 0 ? swl_phrase("%s", first->path)
            : first == group[i].rank
                ? swl_phrase("%" PRId32, first->meta.rank)
                : swl_phrase("%" PRId32 "-%" PRId32, first->meta.rank, group[i].rank->meta.rank);
        phrase = swl_phrase("%s%s %s", phrase.text, first == group->rank ? "" : ",", item.text);
    }
    return phrase;
}

static void print_rank(const struct swl_status *status, const struct swl_rank_status *own, bool all,
                       FILE *to)
{
    static const char *const runners[] = {
        [SWL_RUNNER_DEAD] = "its runner is dead or on another host; nothing is known after",
        [SWL_RUNNER_LIVE] = "being recorded; as of",
        [SWL_RUNNER_FINISHED] = "recording ended at",
    };
    const struct swl_timeline_rank *rank = own->rank;
    if (swl_status_is_dump(rank))
        cli_paragraph(to, CLI_BOLD, "%s: a memory dump", swl_rank_phrase(rank).text);
    else
        cli_paragraph(to, own->runner == SWL_RUNNER_DEAD ? CLI_RED : CLI_BOLD, "%s on %s: %s %s",
                      swl_rank_phrase(rank).text, rank->meta.host_name ?: "an unknown host",
                      status->options.of_device ? "as of" : runners[own->runner],
                      wall_phrase(rank, rank->last.ns).text);
    if (rank->complete && rank->end.job_status > 0)
        cli_paragraph(to, CLI_RED, "  its job exited with %d; the lanes are as it left them",
                      rank->end.job_status);
    for (size_t i = 0; i < rank->device_count; i++)
        if (rank->devices[i].vanished)
            cli_paragraph(to, CLI_RED,
                          "  device %" PRIu32 " has vanished; its lanes are as last seen",
                          rank->devices[i].meta.device);
    print_lanes(status, rank, all, to);
}

size_t cli_print_verdict(const struct swl_verdict *verdict, FILE *to)
{
    static const enum cli_style styles[] = { CLI_RED, CLI_BOLD, CLI_BOLD, CLI_YELLOW };
    return cli_paragraph(to, styles[verdict->state], "%s", verdict->sentence);
}

void cli_print_status_text(const struct swl_judgement *judgement, bool all, FILE *to)
{
    const struct swl_status *status = &judgement->status;
    size_t count = status->timeline->rank_count, at = 0;
    for (size_t groups = 0; at < count && (all || groups < MOST_GROUPS); groups++) {
        const struct swl_rank_status *group = &status->ranks[at];
        if (group->group_size > 1)
            cli_paragraph(to, CLI_BOLD, "%s are alike (%zu of %zu)%s", members_phrase(group).text,
                          group->group_size, count, all ? "" : ". The first of them:");
        for (size_t i = 0; i < (all ? group->group_size : 1); i++)
            print_rank(status, &group[i], all, to);
        fputc('\n', to);
        at += group->group_size;
    }
    if (at < count)
        cli_paragraph(to, CLI_PLAIN, "%zu more ranks are in other states; --all lists them.",
                      count - at);
    cli_print_verdict(&judgement->verdict, to);
}
