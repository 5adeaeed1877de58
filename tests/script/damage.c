/* A damaged capture yields only true spans, and says that something is missing. */
#include "check.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct reading {
    struct trial *trial;
    uint64_t closed;
    bool told; /* the damage is reported, or the file refused */
};

static int take_span(void *context, const struct swl_span *span, bool opened)
{
    struct reading *reading = context;
    (void)opened;
    if (!trial_has_stamps(reading->trial, span))
        trial_fail(reading->trial, "no span is %s from tick %" PRIu64 " to %" PRIu64 " on lane %u",
                   swl_span_state_name(span->state), span->begin.ticks, span->end.ticks,
                   span->track->lane->meta.lane);
    reading->closed += span->state == SWL_SPAN_CLOSED;
    return 0;
}

static struct reading read_spans(struct trial *trial)
{
    struct reading reading = { .trial = trial };
    struct swl_timeline *timeline;
    struct swl_error error;
    const char *path = trial->path;
    if (swl_timeline_open(&path, 1, &(struct swl_timeline_options){ 0 }, &timeline, &error) < 0)
        return (struct reading){ .told = true };
    if (swl_timeline_walk(timeline, &(struct swl_visitor){ &reading, .span = take_span }, &error))
        trial_fail(trial, "%s", error.message);
    for (size_t i = 0; i < timeline->finding_count; i++)
        reading.told |= timeline->findings[i].kind == SWL_FINDING_DAMAGE ||
                        timeline->findings[i].kind == SWL_FINDING_INCOMPLETE;
    swl_timeline_close(timeline);
    return reading;
}

static void flip(const struct trial *trial, int fd, off_t at)
{
    uint8_t byte;
    if (pread(fd, &byte, 1, at) != 1 ||
        pwrite(fd, &(uint8_t){ byte ^ (uint8_t)(1 << at % 8) }, 1, at) != 1)
        trial_fail(trial, "cannot change the capture");
}

static uint64_t read_flipped(struct trial *trial, int fd, off_t at)
{
    flip(trial, fd, at);
    struct reading reading = read_spans(trial);
    if (!reading.told)
        trial_fail(trial, "nothing is said of byte %jd", (intmax_t)at);
    flip(trial, fd, at);
    return reading.closed;
}

void check_one_flip(struct trial *trial)
{
    int fd = open(trial->path, O_RDWR);
    read_flipped(trial, fd, (off_t)below((uint64_t)lseek(fd, 0, SEEK_END)));
    close(fd);
}

void check_every_flip(struct trial *trial)
{
    uint64_t whole = read_spans(trial).closed;
    int fd = open(trial->path, O_RDWR);
    for (off_t at = 0, bytes = lseek(fd, 0, SEEK_END); at < bytes; at++)
        if (read_flipped(trial, fd, at) < whole * 3 / 4)
            trial_fail(trial, "byte %jd costs more than its chunk", (intmax_t)at);
    close(fd);
}

void check_every_cut(struct trial *trial)
{
    uint64_t before = read_spans(trial).closed, stairs = 0;
    int fd = open(trial->path, O_RDWR);
    for (off_t bytes = lseek(fd, 0, SEEK_END); bytes-- && !ftruncate(fd, bytes);) {
        struct reading reading = read_spans(trial);
        if (!reading.told || reading.closed > before)
            trial_fail(trial, "a cut at byte %jd is not told, or adds spans", (intmax_t)bytes);
        stairs += reading.closed < before;
        before = reading.closed;
    }
    if (stairs < 10)
        trial_fail(trial, "it was lost in only %" PRIu64 " steps", stairs);
    close(fd);
}
