#include "export/export.h"

#include "base/array.h"

#include <stdio.h>

static const struct swl_format formats[] = {
    { "perfetto", ".pftrace", .needs_times = true, .cycles = SWL_CYCLES_AS_NS, .binary = true,
      .print = swl_print_perfetto },
    { "chrome", ".json", .needs_times = true, .cycles = SWL_CYCLES_AS_NS,
      .print = swl_print_chrome },
    { "csv", ".csv", .print = swl_print_csv },
    { "svg", ".svg", .needs_times = true, .cycles = SWL_CYCLES_SHOWN, .print = swl_print_svg },
    { "html", ".html", .needs_times = true, .any_hosts = true, .cycles = SWL_CYCLES_SHOWN,
      .print = swl_print_page },
    { "folded", ".folded", .needs_times = true, .cycles = SWL_CYCLES_AS_NS,
      .print = swl_print_folded },
    { "json", .whole = true, .print = swl_print_json },
    { "simpler", .needs_times = true, .write_files = swl_write_simpler },
};

static bool ends_with(const char *text, size_t length, const char *end)
{
    size_t end_length = strlen(end);
    return length >= end_length && !strncasecmp(text + length - end_length, end, end_length);
}

bool swl_path_implies_gzip(const char *path)
{
    return ends_with(path, strlen(path), ".gz");
}

static bool implies(const char *path, const struct swl_format *format)
{
    size_t length = strlen(path) - (swl_path_implies_gzip(path) ? strlen(".gz") : 0);
    return format->extension && ends_with(path, length, format->extension);
}

int swl_format_find(const char *name, const char *path, const struct swl_format **out,
                    struct swl_error *error)
{
    char known[128], *end = known;
    for (size_t i = 0; i < SWL_COUNT(formats); i++) {
        if (name ? !strcmp(name, formats[i].name) : implies(path, &formats[i])) {
            *out = &formats[i];
            return 0;
        }
        end += sprintf(end, "%s%s", i ? ", " : "", formats[i].name);
    }
    if (name)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "there is no format '%s'; choose from %s", name,
                        known);
    return swl_fail(error, SWL_ERROR_ARGUMENT,
                    "the name '%s' implies no format; choose one with -f from %s", path, known);
}

static int print(const struct swl_export *job, const struct swl_format *format,
                 struct swl_error *error)
{
    struct swl_output *output;
    int rc = swl_output_open(job->path, &job->output_options, &output, error);
    if (rc < 0)
        return rc;
    if ((rc = format->print(job, output, error)) >= 0)
        rc = swl_output_commit(output);
    if (output->reader_left)
        rc = 0;
    swl_output_close(output);
    return rc;
}

int swl_export_write(const struct swl_export *job, const struct swl_format *format,
                     struct swl_error *error)
{
    int rc;
    if (format->whole && swl_export_selects(&job->timeline->selection))
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "the %s format holds all of a capture; leave out --from, --to and the "
                        "other options that select, or choose another format",
                        format->name);
    if (format->needs_times && (rc = swl_timeline_require_times(job->timeline, error)) < 0)
        return rc;
    return format->print ? print(job, format, error) : format->write_files(job, error);
}
