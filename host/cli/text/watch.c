#include "cli/text/watch.h"

#include "base/order.h"
#include "base/quantity.h"
#include "cli/cli.h"
#include "cli/text/status.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ROWS_WITHOUT_A_WINDOW 40
#define FEWEST_ROWS 4
#define LEAST_ODD_SHARE 0.2 /* by which a busy share must differ, so that rows hold still */

enum oddity {
    CULPRIT,
    STOPPED,
    LOSING,
    WAITING,
    DOUBTFUL,
    UNLIKE_ITS_PEERS,
    USUAL,
    CLOSED,
};

struct row {
    const struct swl_timeline_lane *lane;
    const struct swl_lane_status *status;
    enum oddity oddity;
};

static bool is_redrawn(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
}

static enum oddity oddity_of(const struct swl_timeline_lane *lane,
                             const struct swl_lane_status *status)
{
    if (status->waits)
        return WAITING;
    if (status->condition <= SWL_LANE_IS_STUCK || status->unheard || lane->device->vanished)
        return STOPPED;
    if (status->condition == SWL_LANE_IS_CLOSED)
        return CLOSED;
    if (status->condition == SWL_LANE_IS_DROPPING || lane->markers.lost)
        return LOSING;
    return isnan(status->pace.busy_share) ? DOUBTFUL : USUAL;
}

static int by_oddity(const void *left, const void *right)
{
    const struct row *one = left, *other = right;
    return SWL_ORDER(one->oddity, other->oddity) ?: SWL_ORDER(one->lane, other->lane);
}

static int by_role_then_share(const void *left, const void *right)
{
    const struct row *one = left, *other = right;
    int order = SWL_ORDER(one->oddity, other->oddity)
                    ?: SWL_ORDER(one->lane->meta.role, other->lane->meta.role);
    return order || one->oddity != USUAL
               ? order
               : SWL_ORDER(one->status->pace.busy_share, other->status->pace.busy_share);
}

/* Those whose busy share is far from the median of their role. */
static void mark_unlike(struct row *rows, size_t count)
{
    qsort(rows, count, sizeof *rows, by_role_then_share);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end].oddity == rows[first].oddity &&
               rows[end].lane->meta.role == rows[first].lane->meta.role)
            end++;
        double median = rows[(first + end) / 2].status->pace.busy_share;
        for (size_t i = first; i < end; i++)
            if (rows[i].oddity == USUAL &&
                fabs(rows[i].status->pace.busy_share - median) > LEAST_ODD_SHARE)
                rows[i].oddity = UNLIKE_ITS_PEERS;
    }
}

static struct row *sorted_rows(const struct swl_judgement *judgement)
{
    const struct swl_timeline *timeline = judgement->status.timeline;
    const struct swl_verdict *verdict = &judgement->verdict;
    struct row *rows = calloc(timeline->lane_count + 1, sizeof *rows);
    if (!rows)
        cli_out_of_memory();
    for (size_t i = 0; i < timeline->lane_count; i++) {
        const struct swl_lane_status *status = &judgement->status.lanes[i];
        rows[i] =
            (struct row){ &timeline->lanes[i], status, oddity_of(&timeline->lanes[i], status) };
    }
    for (size_t i = 0; i < verdict->culprits.count; i++)
        if (verdict->culprits.items[i].lane)
            rows[verdict->culprits.items[i].lane->index].oddity = CULPRIT;
    mark_unlike(rows, timeline->lane_count);
    qsort(rows, timeline->lane_count, sizeof *rows, by_oddity);
    return rows;
}

static void add_place_cells(struct cli_table *table, const struct swl_timeline *timeline,
                            const struct swl_timeline_lane *lane)
{
    const struct swl_timeline_rank *rank = lane->device->rank;
    cli_text_cell(table, rank->meta.rank >= 0       ? swl_phrase("%" PRId32, rank->meta.rank).text
                         : timeline->rank_count > 1 ? basename(rank->path)
                                                    : NULL);
    cli_text_cell(table,
                  rank->device_count > 1 ? swl_phrase("%" PRIu32, lane->meta.device).text : NULL);
    cli_cell(table, "%" PRIu32, lane->meta.lane);
    cli_text_cell(table, lane->meta.name);
}

static void add_row(struct cli_table *table, const struct swl_status *status, struct row row)
{
    const struct swl_open_span *open = swl_status_innermost(row.status);
    struct swl_lane_pace pace = row.status->pace;
    bool paced = !isnan(pace.busy_share) && !row.status->unheard;
    add_place_cells(table, status->timeline, row.lane);
    cli_text_cell(table, row.status->unheard ? "unheard" : swl_lane_state_word(row.status));
    cli_style_cell(table, row.oddity <= STOPPED ? CLI_RED : cli_lane_style(row.status));
    if (open || !row.status->last.track)
        cli_cell(table, "%s%s", open ? swl_span_phrase(&open->id).text : "-",
                 open && !open->certain ? " (perhaps)" : "");
    else
        cli_cell(table, "after %s", swl_span_phrase(&row.status->last).text);
    cli_text_cell(table, open && open->age_ns >= 0
                             ? cli_age_phrase(open, status->options.in_cycles).text
                             : "-");
    if (paced && pace.spans_per_s > 0 && pace.spans_per_s < 10)
        cli_cell(table, "%.1f", pace.spans_per_s);
    else
        cli_text_cell(table, paced ? swl_show_count((uint64_t)(pace.spans_per_s + 0.5)).text : "-");
    cli_cell(table, paced ? "%.0f%%" : "-", 100 * pace.busy_share);
    cli_style_cell(table, row.oddity == UNLIKE_ITS_PEERS ? CLI_YELLOW : CLI_PLAIN);
    cli_text_cell(table, swl_show_count(row.lane->markers.lost).text);
    cli_style_cell(table, row.lane->markers.lost ? CLI_YELLOW : CLI_PLAIN);
}

/* Leaves room for the headings, the last line and the cursor, and for a narrow window's wrapping.
 */
static size_t rows_that_fit(size_t lines_above)
{
    struct winsize window = { 0 };
    if (!is_redrawn() || ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) < 0 || !window.ws_row)
        return ROWS_WITHOUT_A_WINDOW;
    size_t taken = lines_above * (window.ws_col < CLI_COLUMNS ? 2 : 1) + 4;
    return SWL_MAX(window.ws_row, taken + FEWEST_ROWS) - taken;
}

static struct swl_phrase as_of_phrase(const struct swl_timeline *timeline)
{
    int64_t wall_ns = 0;
    for (size_t i = 0; i < timeline->rank_count; i++)
        if (timeline->ranks[i].wall_offset_ns)
            wall_ns =
                SWL_MAX(wall_ns, timeline->ranks[i].last.ns + timeline->ranks[i].wall_offset_ns);
    return wall_ns ? swl_phrase(", as of %.19s", swl_show_wall(wall_ns).text)
                   : (struct swl_phrase){ "" };
}

void cli_print_status_frame(const struct swl_judgement *judgement, bool all)
{
    const struct swl_timeline *timeline = judgement->status.timeline;
    struct cli_table table = CLI_TABLE(">rank", ">device", ">lane", "name", "state", "span", ">age",
                                       ">spans/s", ">busy", ">lost");
    struct row *rows = sorted_rows(judgement);
    bool redrawn = is_redrawn();
    fputs(redrawn ? "\033[H\033[J" : "", stdout);
    size_t lines = cli_print_verdict(&judgement->verdict, stdout);
    size_t shown = all ? timeline->lane_count : SWL_MIN(timeline->lane_count, rows_that_fit(lines));
    putchar('\n');
    for (size_t i = 0; i < shown; i++)
        add_row(&table, &judgement->status, rows[i]);
    fputs(redrawn ? "\033[?7l" : "", stdout); /* a row that wraps would push the verdict out */
    cli_table_print(&table, stdout);
    printf("%zu of %zu lanes, the odd ones first%s\n", shown, timeline->lane_count,
           as_of_phrase(timeline).text);
    fputs(redrawn ? "\033[?7h" : "\n", stdout);
    free(rows);
}
