/* A reading that is refused any one allocation says so, or else gives all that it would have. */
#include "check.h"
#include "clock/clock.h"

#include <string.h>

/* The allocation that counts this down to 0 fails. */
static uint64_t allocations_left;

static bool is_granted(void)
{
    return !allocations_left || --allocations_left;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
#define RATIONED(name, parameters, arguments)                 \
    void *__real_##name parameters;                           \
    void *__wrap_##name parameters;                           \
    void *__wrap_##name parameters                            \
    {                                                         \
        return is_granted() ? __real_##name arguments : NULL; \
    }

RATIONED(malloc, (size_t bytes), (bytes))
RATIONED(calloc, (size_t count, size_t bytes), (count, bytes))
RATIONED(realloc, (void *old, size_t bytes), (old, bytes))
RATIONED(reallocarray, (void *old, size_t count, size_t bytes), (old, count, bytes))
RATIONED(strdup, (const char *text), (text))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

static void mix(uint64_t *digest, uint64_t value)
{
    *digest = (*digest ^ value) * 0x100000001b3;
}

static void mix_text(uint64_t *digest, const char *text)
{
    do
        mix(digest, (uint64_t)*text);
    while (*text++);
}

static int mix_span(void *digest, const struct swl_span *span, bool opened)
{
    const int64_t values[] = { opened, span->state, span->begin.ns, span->end.ns, span->error_ns };
    for (size_t i = 0; i < SWL_COUNT(values); i++)
        mix(digest, (uint64_t)values[i]);
    mix_text(digest, span->label->text);
    mix(digest, span->link_count);
    for (size_t i = 0; i < span->argument_count; i++)
        mix_text(digest, span->arguments[i].label->text);
    return 0;
}

static void mix_timeline(uint64_t *digest, const struct swl_timeline *timeline)
{
    for (size_t i = 0; i < timeline->finding_count; i++)
        mix_text(digest, timeline->findings[i].text);
    for (size_t i = 0; i < timeline->track_count; i++) {
        const struct swl_clock_report *clock =
            swl_clock_report(timeline->tracks[i].epoch->clocks[0]);
        mix_text(digest, timeline->tracks[i].lane->meta.name);
        mix(digest, clock->segment_count);
        mix(digest, clock->change_count);
    }
}

static int read_digest(const struct trial *trial, uint64_t *digest, struct swl_error *error)
{
    struct swl_timeline *timeline;
    struct swl_visitor visitor = { digest, .span = mix_span, .wants_links = true };
    const char *path = trial->path;
    const uint32_t lanes[] = { 0, 1, 2, 3, PROGRAM_LANES }; /* the last draws a note */
    struct swl_timeline_options options = { .selection.lanes = lanes,
                                            .selection.lane_count = SWL_COUNT(lanes) };
    *digest = 1;
    int rc = swl_timeline_open(&path, 1, &options, &timeline, error);
    if (rc < 0)
        return rc;
    if ((rc = swl_timeline_walk(timeline, &visitor, error)) == 0)
        mix_timeline(digest, timeline);
    swl_timeline_select_names(timeline, true); /* as a summary does, whatever came of its walk */
    swl_timeline_close(timeline);
    return rc;
}

void check_every_refusal(struct trial *trial)
{
    struct swl_error error;
    uint64_t whole, digest, refused = 0;
    if (read_digest(trial, &whole, &error) < 0)
        trial_fail(trial, "%s", error.message);
    for (uint64_t which = 1; !allocations_left; which++) {
        allocations_left = which;
        int rc = read_digest(trial, &digest, &error);
        refused += rc < 0;
        if (rc < 0 ? !strstr(error.message, "memory") : digest != whole)
            trial_fail(trial, "without allocation %ju, %s", (uintmax_t)which,
                       rc < 0 ? error.message : "it reads otherwise and says nothing");
    }
    allocations_left = 0;
    if (!refused)
        trial_fail(trial, "no allocation was refused");
}
