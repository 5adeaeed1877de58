/* Writes a timeline in one of the formats. Each format is one file, listed in export.c. */
#ifndef SWL_EXPORT_EXPORT_H
#define SWL_EXPORT_EXPORT_H

#include "base/output.h"
#include "timeline/timeline.h"

struct swl_export {
    struct swl_timeline *timeline;
    bool merging; /* by `merge`, even of a single rank */
    const char *path;
    struct swl_output_options output_options;
    const struct swl_warner *warner;
    /* For the page, which names commands. These two are quoted for a shell; NULL if too long. */
    const char *inputs;  /* with the options that say how to read them */
    const char *filters; /* the options that select, but for those of time and ranks */
    const char *barrier;
};

typedef int swl_print_fn(const struct swl_export *job, struct swl_output *output,
                         struct swl_error *error);

/* What a format does under --unit cycles. */
enum swl_format_cycles {
    SWL_CYCLES_REFUSED,
    SWL_CYCLES_AS_NS,
    SWL_CYCLES_SHOWN,
};

struct swl_format {
    const char *name;
    const char *extension; /* that chooses it when no format is named; may be NULL */
    enum swl_format_cycles cycles;
    bool needs_times; /* it refuses a counter without a rate */
    bool binary;      /* it is not for a terminal */
    bool any_hosts;   /* it can show hosts that have no common axis */
    bool whole;       /* it holds all of a capture, and refuses a selection */
    /* One of these two. A format of several files opens them itself, under `job->path`. */
    swl_print_fn *print;
    int (*write_files)(const struct swl_export *job, struct swl_error *error);
};

/* The format called `name`, or if that is NULL, the one that the extension of `path` implies. */
int swl_format_find(const char *name, const char *path, const struct swl_format **out,
                    struct swl_error *error);

bool swl_path_implies_gzip(const char *path);

/* Whether it leaves anything out. */
static inline bool swl_export_selects(const struct swl_selection *selection)
{
    return selection->has_from || selection->has_to || selection->lane_count ||
           selection->name_glob || selection->category_glob || selection->ranks.count ||
           selection->devices.count || selection->has_steps;
}

/* A pipe whose reader has left ends the export early, and is no failure. */
int swl_export_write(const struct swl_export *job, const struct swl_format *format,
                     struct swl_error *error);

swl_print_fn swl_print_perfetto, swl_print_chrome, swl_print_csv, swl_print_svg, swl_print_folded,
    swl_print_json, swl_print_page;
int swl_write_simpler(const struct swl_export *job, struct swl_error *error);

#endif
