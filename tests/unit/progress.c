/* What a timeline tells of its way through several captures. */
#include "timeline/timeline.h"

#include <criterion/criterion.h>
#include <sys/stat.h>

#define INPUTS 3

struct meter {
    uint64_t done_bytes, total_bytes, most_step_bytes;
};

static void note(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    struct meter *meter = context;
    cr_assert(meter->done_bytes <= done_bytes && done_bytes <= total_bytes);
    cr_assert_eq(total_bytes, meter->total_bytes);
    if (done_bytes - meter->done_bytes > meter->most_step_bytes)
        meter->most_step_bytes = done_bytes - meter->done_bytes;
    meter->done_bytes = done_bytes;
}

Test(progress, rises_to_the_size_of_the_files_and_skips_none)
{
    const char *paths[INPUTS] = { "tests/golden/v1/kinds.swl", "tests/golden/v1/lossy.swl",
                                  "tests/golden/v1/blocked.swl" };
    struct meter meter = { 0 };
    uint64_t largest_bytes = 0;
    for (int i = 0; i < INPUTS; i++) {
        struct stat file;
        cr_assert_eq(stat(paths[i], &file), 0);
        meter.total_bytes += (uint64_t)file.st_size;
        if ((uint64_t)file.st_size > largest_bytes)
            largest_bytes = (uint64_t)file.st_size;
    }
    struct swl_timeline_options options = {
        .separate_hosts = true, .keep_strangers = true, .progress = note, .progress_context = &meter
    };
    struct swl_timeline *timeline;
    struct swl_error error;
    cr_assert_eq(swl_timeline_open(paths, INPUTS, &options, &timeline, &error), 0, "%s",
                 error.message);
    cr_assert_eq(meter.done_bytes, meter.total_bytes);
    meter.done_bytes = 0;
    cr_assert_eq(swl_timeline_walk(timeline, &(struct swl_visitor){ 0 }, &error), 0);
    cr_assert(meter.done_bytes == meter.total_bytes && meter.most_step_bytes <= largest_bytes);
    swl_timeline_close(timeline);
}
