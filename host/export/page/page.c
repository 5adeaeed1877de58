/* `-f html`: the summary and the timeline as one page, within a budget of bytes. */
#include "export/page/page.h"

#include "base/quantity.h"
#include "report/status/judge.h"

#include <stdlib.h>

/* Both parcels, compressed. As Base64 and with the scripts, they stay under 15 MiB. */
#define MOST_DATA_BYTES 11500000
#define ROW_BYTES 8000000        /* before compression; more would slow the page down */
#define MOST_PATH_EVENTS 2000000 /* the search for the critical path keeps each task in memory */

/* Hosts with no common axis each start at 0, as --from counts on them. */
static bool start_hosts_at_zero(struct swl_chart *chart)
{
    const struct swl_timeline *timeline = chart->timeline;
    json_t *starts = json_object();
    bool fine = starts;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; fine && i < timeline->track_count; i++) {
            const struct swl_track *track = &timeline->tracks[i];
            json_t *start = track->placed ? json_object_get(starts, track->clock) : NULL;
            if (track->placed && pass)
                swl_chart_strip(chart, track)->group->zero_ns = json_integer_value(start);
            else if (track->placed && (!start || track->begin_ns < json_integer_value(start)))
                fine = !json_object_set_new(starts, track->clock, json_integer(track->begin_ns));
        }
    }
    json_decref(starts);
    return fine;
}

/* Only a hang's verdict is kept. */
static int judge(struct swl_page *page, struct swl_timeline *timeline)
{
    struct swl_status_options options = SWL_STATUS_DEFAULTS;
    struct swl_judgement judgement;
    options.barrier = page->job->barrier;
    int rc = swl_judge(timeline, &options, &judgement, page->error);
    if (rc >= 0 && judgement.verdict.state == SWL_VERDICT_STUCK &&
        !(page->verdict = swl_verdict_json(&judgement.verdict)))
        rc = swl_fail_memory(page->error);
    swl_judgement_free(&judgement);
    return rc;
}

/* A verdict is on the whole job and goes by time, so a selection has the inputs read again. */
static int judge_whole(struct swl_page *page)
{
    struct swl_timeline *timeline = page->job->timeline, *whole;
    const struct swl_timeline_options reading = SWL_STATUS_READING;
    if (!swl_export_selects(&timeline->selection) && !timeline->selection.cycles)
        return judge(page, timeline);
    int rc = swl_timeline_reopen(timeline, reading, &whole, page->error);
    if (rc < 0)
        return rc;
    rc = judge(page, whole);
    swl_timeline_close(whole);
    return rc;
}

static int analyse(struct swl_page *page)
{
    struct swl_timeline *timeline = page->job->timeline;
    int rc;
    if (!swl_chart_init(&page->chart, timeline) ||
        (!timeline->one_axis && !start_hosts_at_zero(&page->chart)))
        return swl_fail_memory(page->error);
    if ((rc = judge_whole(page)) < 0 ||
        (rc = swl_diagnose(timeline, &page->summary, &page->diagnosis, page->error)) < 0 ||
        (rc = swl_page_survey(page)) < 0)
        return rc;
    swl_page_find_evidence(page);
    if (page->events > MOST_PATH_EVENTS)
        return 0;
    return swl_find_waits(timeline, &page->summary, true, &page->waits, page->error);
}

static int pack(struct swl_page *page, size_t row_bytes, struct swl_parcel *report)
{
    int rc;
    swl_parcel_close(report);
    if ((rc = swl_page_fill(page, row_bytes)) < 0 ||
        (rc = swl_parcel_open(report, page->error)) < 0)
        return rc;
    swl_page_write_report(page, report->output);
    return swl_parcel_seal(report);
}

/* The tables of very many lanes can take room from the rows. */
static int pack_within_budget(struct swl_page *page, struct swl_parcel *report)
{
    int rc = pack(page, ROW_BYTES, report);
    if (rc < 0 || report->bytes + page->fill.parcel.bytes <= MOST_DATA_BYTES)
        return rc;
    return pack(page, MOST_DATA_BYTES - SWL_MIN(report->bytes, MOST_DATA_BYTES), report);
}

static void warn_of_merging(const struct swl_page *page)
{
    if (page->fill.merged)
        swl_warn(page->job->warner,
                 "the page merges %s of %s events, where they lie within %s; its figures count "
                 "all%s",
                 swl_show_count(page->fill.merged).text, swl_show_count(page->events).text,
                 swl_show_ns(page->fill.grain_ns).text,
                 page->job->timeline->selection.cycles
                     ? ""
                     : ", and it gives the command that exports any window in full");
}

static int print(const struct swl_page *page, const struct swl_parcel *report,
                 struct swl_output *output)
{
    const struct swl_output_options *options = &page->job->output_options;
    const char *verdict = json_string_value(json_object_get(page->verdict, "sentence"));
    struct swl_phrase title = swl_phrase("%s%s", options->input_count ? options->inputs[0] : "run",
                                         options->input_count > 1 ? " and others" : "");
    struct swl_shell shell = { title.text, verdict ?: page->diagnosis.finding, report,
                               &page->fill.parcel };
    warn_of_merging(page);
    return swl_shell_print(&shell, output, page->error);
}

static void free_page(struct swl_page *page)
{
    swl_parcel_close(&page->fill.parcel);
    free(page->fill.rows.items);
    for (size_t i = 0; i < page->names.capacity; i++)
        swl_distribution_free(&page->names.items[i].lengths);
    free(page->names.items);
    swl_step_map_free(&page->step_map);
    json_decref(page->verdict);
    swl_waits_free(&page->waits);
    swl_diagnosis_free(&page->diagnosis);
    swl_summary_free(&page->summary);
    swl_chart_free(&page->chart);
}

int swl_print_page(const struct swl_export *job, struct swl_output *output, struct swl_error *error)
{
    struct swl_page page = {
        job, error, .diagnosis.options = { .barrier = job->barrier, .inputs = job->inputs }
    };
    struct swl_parcel report = { 0 };
    int rc = analyse(&page);
    if (rc >= 0 && (rc = pack_within_budget(&page, &report)) >= 0)
        rc = print(&page, &report, output);
    swl_parcel_close(&report);
    free_page(&page);
    return rc;
}
