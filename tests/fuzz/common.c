#include "fuzz.h"

#include "base/folder.h"
#include "export/export.h"
#include "report/diff/baseline.h"
#include "report/info/inventory.h"
#include "report/status/judge.h"
#include "report/summary/json.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[] = "/dev/shm/swimlane-fuzz-XXXXXX";
static struct swl_error error;

static void remove_folder(void)
{
    struct swl_paths files = { 0 };
    swl_list_folder(folder, &files, &error);
    for (size_t i = 0; i < files.count; i++)
        unlink(files.items[i]);
    swl_paths_free(&files);
    rmdir(folder);
}

const char *fuzz_file(const char *name, const void *bytes, size_t size)
{
    static char path[sizeof folder + 32];
    if (!*path && (!mkdtemp(folder) || atexit(remove_folder)))
        abort();
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (write(fd, bytes, size) != (ssize_t)size || close(fd))
        abort();
    return path;
}

static void report(struct swl_timeline *timeline, struct swl_output *output)
{
    struct swl_summary summary = { 0 };
    struct swl_waits waits = { 0 };
    struct swl_diagnosis diagnosis = { 0 };
    struct swl_judgement judgement;
    json_t *for_diff = NULL;
    if (!swl_diagnose(timeline, &summary, &diagnosis, &error) &&
        !swl_find_waits(timeline, &summary, true, &waits, &error) &&
        !swl_baseline_make(timeline, &summary, &diagnosis.usage, &for_diff, &error))
        swl_summary_write_json(&diagnosis, &waits, for_diff, output);
    json_decref(for_diff);
    swl_diagnosis_free(&diagnosis);
    swl_waits_free(&waits);
    swl_summary_free(&summary);
    if (!swl_judge(timeline, &(struct swl_status_options){ .stuck_after_ns = 1000000 }, &judgement,
                   &error))
        swl_judgement_write_json(&judgement, output);
    swl_judgement_free(&judgement);
    json_decref(swl_info_json(timeline));
}

void fuzz_read(const char *path, size_t choice)
{
    static const char *const formats[] = { "perfetto", "chrome", "csv",    "svg",
                                           "folded",   "json",   "simpler" };
    struct swl_timeline_options options = { .selection = { choice % 5 == 1, choice % 5 == 1,
                                                           .from_ns = 1000, .to_ns = -1000 },
                                            .tail_only = choice % 5 == 2 };
    struct swl_export job = { .output_options.force = true, .warner = &(struct swl_warner){ 0 } };
    const struct swl_format *format;
    struct swl_output *output;
    if (swl_timeline_open(&path, 1, &options, &job.timeline, &error) < 0)
        return;
    job.path = fuzz_file("out.json", "", 0);
    if (swl_output_open("/dev/null", &job.output_options, &output, &error) < 0 ||
        swl_format_find(formats[choice % SWL_COUNT(formats)], NULL, &format, &error) < 0)
        abort();
    report(job.timeline, output);
    swl_output_close(output);
    swl_export_write(&job, format, &error);
    swl_timeline_close(job.timeline);
}
