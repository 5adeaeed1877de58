/*
 * Seeded random programs against the model.
 *
 *   programs check FIRST COUNT   reads each in every way, and stops at the first disagreement
 *   programs sweep FIRST COUNT   likewise on all cores, to the end, and lists those that disagree
 *   programs damage              flips, and then cuts off, every byte of one capture
 *   programs starve SEED         refuses, in turn, each allocation of one reading
 *   programs print SEED          shows a program, in the form that play.c reads
 */
#include "check.h"
#include "export/export.h"
#include "sweep.h"

#include <err.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WINDOWS 3
#define ENOUGH_FOR_ALL 200 /* so many programs hold every kind of thing */

static char folder[PATH_MAX - 16];

static void make_folder(void)
{
    snprintf(folder, sizeof folder, "%s/swimlane-programs-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!mkdtemp(folder))
        err(1, "%s", folder);
}

/* A failure leaves it, to be looked into. */
static void remove_folder(void)
{
    char pattern[PATH_MAX];
    glob_t files;
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    if (!glob(pattern, 0, NULL, &files)) {
        for (size_t i = 0; i < files.gl_pathc; i++)
            unlink(files.gl_pathv[i]);
        globfree(&files);
    }
    if (rmdir(folder))
        err(1, "%s", folder);
}

/* On or right beside a span's end, counted from the run's start or from its end. */
static int64_t any_edge(const struct trial *trial)
{
    const struct entry *entry = &trial->entries[below(trial->count + 1)];
    int64_t ns = (below(2) ? entry->begin_ns : entry->end_ns) + (int64_t)below(3) - 1;
    if (ns < trial->begin_ns || ns > trial->end_ns)
        ns = trial->begin_ns + (int64_t)below((uint64_t)llabs(trial->end_ns - trial->begin_ns) + 1);
    return ns;
}

static void check_window(struct trial *trial)
{
    static char reading[96];
    int64_t one = any_edge(trial), other = below(2) ? any_edge(trial) : one + (int64_t)below(99999);
    int64_t from_ns = one < other ? one : other, to_ns = one < other ? other : one;
    int64_t origin_ns = below(4) || to_ns >= trial->end_ns ? trial->begin_ns : trial->end_ns;
    uint32_t lane = (uint32_t)below(trial->program->script.lanes);
    struct swl_selection selection = { .has_from = below(5),
                                       .has_to = below(5),
                                       .from_ns = from_ns - origin_ns,
                                       .to_ns = to_ns - origin_ns,
                                       .lanes = &lane,
                                       .lane_count = !below(6),
                                       .name_glob = below(6) ? NULL : "[ab]" };
    snprintf(reading, sizeof reading, "a window from %" PRId64 " to %" PRId64 " ns",
             selection.has_from ? from_ns : 0, selection.has_to ? to_ns : 0);
    trial->reading = reading;
    check_walk(trial, trial->path, &selection);
}

static void check_json_form(struct trial *trial)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/a.json", folder);
    struct swl_warner warner = { 0 };
    struct swl_export job = { .path = path, .warner = &warner };
    job.timeline = trial_read(trial, trial->path, &(struct swl_timeline_options){ 0 });
    const struct swl_format *format;
    struct swl_error error;
    trial->reading = "the JSON form";
    if (swl_format_find("json", path, &format, &error) < 0 ||
        swl_export_write(&job, format, &error) < 0)
        trial_fail(trial, "%s", error.message);
    swl_timeline_close(job.timeline);
    check_walk(trial, path, &(struct swl_selection){ 0 });
}

static void check_program(unsigned seed)
{
    struct program program = program_generate(seed);
    struct trial trial;
    make_folder();
    trial_open(&trial, &program, folder);
    trial.reading = "the whole";
    check_walk(&trial, trial.path, NULL);
    for (int i = 0; i < WINDOWS && !program.sleepy; i++)
        check_window(&trial);
    trial.reading = "status";
    check_status(&trial);
    check_json_form(&trial);
    trial.reading = "with a flipped bit";
    if (!program.script.keep_bytes) /* there, a reader skips what lies before all lanes begin */
        check_one_flip(&trial);
    trial_close(&trial);
    remove_folder();
}

static void check_programs(unsigned first, unsigned count)
{
    for (unsigned seed = first; seed < first + count; seed++)
        check_program(seed);
    const uint64_t *states = coverage.states;
    printf("%u programs agree with the model. Read: %" PRIu64 " closed, %" PRIu64 " open, %" PRIu64
           " cut, %" PRIu64 " partial, %" PRIu64 " uncertain, %" PRIu64 " ambiguous, %" PRIu64
           " arrows\n",
           count, states[SWL_SPAN_CLOSED], states[SWL_SPAN_OPEN], states[SWL_SPAN_CUT],
           states[SWL_SPAN_PARTIAL], states[SWL_SPAN_UNCERTAIN], states[SWL_SPAN_AMBIGUOUS],
           coverage.arrows);
    uint64_t counts[sizeof coverage / sizeof(uint64_t)];
    memcpy(counts, &coverage, sizeof coverage);
    for (size_t i = 0; count >= ENOUGH_FOR_ALL && i < sizeof counts / sizeof *counts; i++)
        if (!counts[i])
            errx(1, "word %zu of struct coverage is 0: the programs have gone dull", i);
}

static void check_damage(void)
{
    struct program program = program_generate_plain();
    struct trial trial;
    make_folder();
    trial_open(&trial, &program, folder);
    trial.reading = "with damage";
    check_every_flip(&trial);
    check_every_cut(&trial);
    trial_close(&trial);
    remove_folder();
}

static void check_starved(unsigned seed)
{
    struct program program = program_generate(seed);
    struct trial trial;
    make_folder();
    trial_open(&trial, &program, folder);
    trial.reading = "short of memory";
    check_every_refusal(&trial);
    trial_close(&trial);
    remove_folder();
}

static void print_program(unsigned seed)
{
    struct program program = program_generate(seed);
    struct trial trial;
    make_folder();
    trial_open(&trial, &program, folder);
    script_print(&program.script);
    trial_close(&trial);
    remove_folder();
}

int main(int argc, char **argv)
{
    unsigned first = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    unsigned count = argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 0;
    if (argc == 4 && !strcmp(argv[1], "sweep"))
        return sweep(check_program, first, count) != 0;
    if (argc == 4 && !strcmp(argv[1], "check"))
        check_programs(first, count);
    else if (argc == 3 && !strcmp(argv[1], "print"))
        print_program(first);
    else if (argc == 3 && !strcmp(argv[1], "starve"))
        check_starved(first);
    else if (argc == 2 && !strcmp(argv[1], "damage"))
        check_damage();
    else
        errx(2, "usage: programs check FIRST COUNT | sweep FIRST COUNT | damage | starve SEED | "
                "print SEED");
    return 0;
}
