#include "cli/exporting.h"

#include "base/array.h"
#include "cli/text/words.h"
#include "export/export.h"

#include <limits.h>
#include <signal.h>
#include <unistd.h>

enum {
    OPTION_FORCE = 0x100,
    OPTION_COMPRESS,
};

struct request {
    struct swl_export job;
    struct swl_timeline_options timeline;
    const char *format;
    struct cli_words inputs, filters;
};

static char draft[PATH_MAX];

static void remove_draft_and_die(int number)
{
    unlink(draft);
    signal(number, SIG_DFL);
    raise(number);
}

static void handle_signals(void)
{
    static const int fatal[] = { SIGHUP, SIGINT, SIGTERM };
    for (size_t i = 0; i < SWL_COUNT(fatal); i++) {
        if (signal(fatal[i], remove_draft_and_die) == SIG_IGN) /* as under nohup */
            signal(fatal[i], SIG_IGN);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void note_filter(int option, struct cli_words *filters)
{
    const char *name = option == CLI_OPTION_LANE       ? "--lane"
                       : option == CLI_OPTION_DEVICE   ? "--device"
                       : option == CLI_OPTION_NAME     ? "--name"
                       : option == CLI_OPTION_CATEGORY ? "--category"
                                                       : NULL;
    if (name)
        cli_add_option(filters, name, optarg);
}

static void parse_options(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        { "output", required_argument, NULL, 'o' },
        { "format", required_argument, NULL, 'f' },
        { "force", no_argument, NULL, OPTION_FORCE },
        { "compress", no_argument, NULL, OPTION_COMPRESS },
        CLI_SELECTION_OPTIONS,
        CLI_BARRIER_OPTION,
        { 0 },
    };
    for (int option; (option = cli_option(argc, argv, "o:f:", options)) != -1;) {
        note_filter(option, &request->filters);
        if (option == 'o')
            request->job.path = optarg;
        else if (option == 'f')
            request->format = optarg;
        else if (option == OPTION_FORCE)
            request->job.output_options.force = true;
        else if (option == OPTION_COMPRESS)
            request->job.output_options.compress = true;
        else
            cli_selection_option(option, &request->timeline);
    }
}

/* Finds each mistake that needs no capture, since opening many can take a while. */
static const struct swl_format *check_usage(struct request *request)
{
    struct swl_export *job = &request->job;
    const struct swl_format *format;
    struct swl_error error;
    if (!job->output_options.input_count)
        cli_usage_error("name the capture to read");
    if (!job->merging && job->output_options.input_count > 1)
        cli_usage_error("export takes one capture; 'swimlane merge' puts several on one axis");
    if (!job->path || !*job->path)
        cli_usage_error("name the output with -o, such as -o run.pftrace");
    if (swl_format_find(request->format, job->path, &format, &error) < 0)
        cli_usage_error("%s", error.message);
    if (job->output_options.compress && !format->print)
        cli_usage_error("the %s format cannot be compressed; leave out --compress", format->name);
    if (request->timeline.selection.cycles && format->cycles == SWL_CYCLES_REFUSED)
        cli_usage_error("the %s format %s; leave out --unit", format->name,
                        format->needs_times ? "has only times" : "holds the ticks already");
    job->output_options.compress |= format->print && swl_path_implies_gzip(job->path);
    bool binary = format->binary || job->output_options.compress;
    if (binary && !strcmp(job->path, "-") && isatty(STDOUT_FILENO))
        cli_usage_error("this output is no text; send it to a file or a pipe, not a terminal");
    return format;
}

int cli_export(int argc, char **argv, bool merging)
{
    struct request request = { .job = { .merging = merging, .warner = &cli_warner } };
    struct swl_export *job = &request.job;
    struct swl_error error;
    parse_options(argc, argv, &request);
    job->output_options.inputs = (const char *const *)argv + optind;
    job->output_options.input_count = (size_t)(argc - optind);
    job->output_options.draft = draft;
    const struct swl_format *format = check_usage(&request);
    if (format->print && swl_output_check(job->path, &job->output_options, &error) < 0)
        return cli_fail(&error);

    cli_add_inputs(&request.inputs, argv + optind, argc - optind, &request.timeline);
    job->inputs = cli_words_text(&request.inputs);
    job->filters = cli_words_text(&request.filters);
    job->barrier = request.timeline.barrier;
    request.timeline.separate_hosts = format->any_hosts;
    int status = cli_open_timeline(argv + optind, argc - optind, &request.timeline, &job->timeline);
    if (status)
        return status;
    handle_signals();
    int rc = swl_export_write(job, format, &error);
    cli_warn_findings(job->timeline);
    if (rc >= 0 && request.timeline.selection.cycles && format->cycles == SWL_CYCLES_AS_NS)
        cli_warn("the %s format knows no cycles, so each is written as 1 ns", format->name);
    swl_timeline_close(job->timeline);
    return rc < 0 ? cli_fail(&error) : CLI_FINE;
}
