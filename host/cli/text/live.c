#include "cli/text/live.h"

#include "base/array.h"
#include "base/quantity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PERIOD_NS 250000000

void cli_live_start(struct cli_live *live, bool shared, struct swl_host_time now)
{
    const char *terminal = getenv("TERM");
    *live = (struct cli_live){
        .wanted = isatty(STDERR_FILENO) && !(shared && terminal && !strcmp(terminal, "dumb")),
        .shared = shared,
        .started = now,
        .drawn = now,
    };
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* Beside a job it keeps to the right and puts the cursor back, so the job's lines stay whole. */
static void draw(struct cli_live *live, const char *text)
{
    struct winsize window = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int room = (window.ws_col ? window.ws_col : 80) - 1;
    int length = SWL_MIN((int)strlen(text), room);
    int covered = SWL_MIN(SWL_MAX(length, live->shown_length), room);
    if (live->shared)
        fprintf(stderr, "\0337\033[%dG%*.*s\0338", room - covered + 1, covered, length, text);
    else
        fprintf(stderr, "%-*.*s\r", covered, length, text);
    live->shown_length = length;
}

void cli_live_update(struct cli_live *live, const struct swl_recording_progress *progress,
                     struct swl_host_time now)
{
    live->fullest_percent = SWL_MAX(live->fullest_percent, progress->fullest_percent);
    if (!live->wanted || now.ns - live->drawn.ns < PERIOD_NS)
        return;
    char text[200];
    long long seconds = (now.ns - live->started.ns) / 1000000000;
    uint64_t markers = progress->kept + progress->lost;
    double rate = (double)(markers - live->drawn_markers) * 1e9 / (double)(now.ns - live->drawn.ns);
    if (!progress->attached && !markers)
        snprintf(text, sizeof text, "%lld s, waiting for a device to format its region", seconds);
    else
        snprintf(text, sizeof text, "%lld s, %s markers/s, %s lost, ring %u%% full, %s", seconds,
                 swl_show_count((uint64_t)rate).text, swl_show_count(progress->lost).text,
                 live->fullest_percent, swl_show_bytes(progress->file_bytes).text);
    if (!is_in_background())
        draw(live, text);
    live->drawn = now;
    live->drawn_markers = markers;
    live->fullest_percent = 0;
}

void cli_live_erase(struct cli_live *live)
{
    if (live->shown_length && !is_in_background())
        draw(live, "");
}
