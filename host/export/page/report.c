/* All of a page's data but its rows, as JSON. web/model.js has the types. */
#include "export/page/page.h"

#include "base/text.h"
#include "export/caption.h"
#include "export/page/histogram.h"
#include "report/causes/json.h"
#include "report/info/inventory.h"
#include "report/summary/json.h"
#include "timeline/selection/step.h"

#include <stdlib.h>

#define MOST_PATH_STEPS 50000

json_t *swl_page_short_text(const char *text)
{
    size_t length = (size_t)swl_text_fit(text, SWL_PAGE_LABEL_BYTES);
    return json_pack("s%+", text, length, text[length] ? "…" : "");
}

static void write_names(struct swl_page *page, struct swl_document *document)
{
    const struct swl_breakdown *all = &page->summary.combined;
    swl_document_member(document, "name_count", json_integer((json_int_t)all->names.count));
    swl_document_list(document, "names");
    for (size_t i = 0; i < SWL_MIN(all->names.count, SWL_PAGE_MOST_NAMES); i++) {
        const struct swl_row *row = &all->names.items[i];
        struct swl_page_name *name = &page->names.items[row->label->index];
        const struct swl_distribution *lengths = &name->lengths;
        name->label = row->label;
        json_t *more = json_pack("{sI so}", "label", (json_int_t)row->label->index, "histogram",
                                 swl_histogram_json(lengths, lengths->least_ns, lengths->most_ns));
        swl_document_row(
            document, swl_json_join(swl_figures_json(&row->figures, all->time.elapsed_ns), more));
    }
    swl_document_list(document, "labels");
    for (size_t i = 0; i < page->names.capacity; i++) {
        const struct swl_page_name *name = &page->names.items[i];
        if (name->label)
            swl_document_row(
                document,
                json_pack("[Ioobb]", (json_int_t)i, swl_page_short_text(name->label->text),
                          swl_page_short_text(name->label->category), name->waits,
                          swl_names_step(name->label, page->chart.timeline->selection.step)));
    }
}

static json_t *strips_json(const struct swl_chart *chart, const struct swl_where *where)
{
    json_t *list = json_array();
    for (size_t i = 0; where->rank && i < chart->strips.count; i++)
        if (swl_lies_in(chart->strips.items[i].lane, where))
            list = swl_json_append(list, json_integer((json_int_t)i));
    return list;
}

static void write_evidence(const struct swl_page *page, struct swl_document *document)
{
    swl_document_list(document, "evidence");
    for (size_t i = 0; i < page->evidence_count; i++) {
        const struct swl_page_evidence *evidence = &page->evidence[i];
        /* clang-format off */
        swl_document_row(document, !evidence->strip ? json_null() : json_pack("{sI sI s[II] sI so so sb}",
            "from_ns", (json_int_t)evidence->from_ns,
            "to_ns", (json_int_t)evidence->to_ns,
            "marked_ns", (json_int_t)evidence->marked_from_ns, (json_int_t)evidence->marked_to_ns,
            "strip", (json_int_t)evidence->strip->index,
            "strips", strips_json(&page->chart, &evidence->where),
            "peers", strips_json(&page->chart, &evidence->peer),
            "exact", !evidence->cut_short || !page->fill.merged));
        /* clang-format on */
    }
}

static void write_path(const struct swl_page *page, struct swl_document *document)
{
    size_t count = page->waits.path.count;
    swl_document_member(document, "path_length",
                        swl_json_integer_if(page->waits.has_path, (int64_t)count));
    swl_document_list(document, "path");
    for (size_t i = count - SWL_MIN(count, MOST_PATH_STEPS); i < count; i++) {
        const struct swl_step *step = &page->waits.path.items[i];
        const struct swl_strip *strip = swl_chart_strip(&page->chart, step->task.track);
        swl_document_row(document,
                         json_pack("[IIII]", (json_int_t)strip->index,
                                   (json_int_t)swl_strip_time(strip, step->begin_ns),
                                   (json_int_t)step->work_ns, (json_int_t)step->task.label->index));
    }
}

static void write_rows(const struct swl_page_fill *fill, struct swl_document *document)
{
    swl_document_list(document, "rows");
    for (size_t i = 0; i < fill->rows.count; i++) {
        const struct swl_page_row_entry *row = &fill->rows.items[i];
        swl_document_row(document,
                         json_pack("[IIIIII]", (json_int_t)row->strip, (json_int_t)row->kind,
                                   (json_int_t)row->number, (json_int_t)row->has_links,
                                   (json_int_t)row->items, (json_int_t)row->bytes));
    }
}

static json_t *about_json(const struct swl_page *page)
{
    const struct swl_timeline *timeline = page->chart.timeline;
    char *axis = swl_caption_axis(&page->chart), *assumed = swl_caption_assumptions(&page->chart);
    int64_t from_ns, to_ns;
    if (!swl_chart_extent(&page->chart, &from_ns, &to_ns))
        from_ns = to_ns = 0;
    /* clang-format off */
    json_t *about = !axis || !assumed ? NULL : json_pack("{ss so so so so so sb sb sI sI sI sI sI sI sI}",
        "command", page->job->merging ? "merge" : "export",
        "inputs", swl_json_bytes(page->job->inputs),
        "filters", swl_json_bytes(page->job->filters),
        "axis", swl_json_bytes(axis),
        "assumptions", swl_json_bytes(assumed),
        "began", swl_json_bytes(page->chart.wall_ns ? swl_show_wall(page->chart.wall_ns).text : NULL),
        "one_axis", timeline->one_axis,
        "cycles", timeline->selection.cycles,
        "from_ns", (json_int_t)from_ns,
        "to_ns", (json_int_t)to_ns,
        "events", (json_int_t)page->events,
        "lost", (json_int_t)SWL_MIN(page->summary.combined.lost, (uint64_t)INT64_MAX),
        "merged", (json_int_t)page->fill.merged,
        "hidden", (json_int_t)page->fill.hidden,
        "grain_ns", (json_int_t)page->fill.grain_ns);
    /* clang-format on */
    free(axis);
    free(assumed);
    return about;
}

void swl_page_write_report(struct swl_page *page, struct swl_output *output)
{
    struct swl_document document = { .output = output };
    swl_document_member(&document, "about", about_json(page));
    swl_document_member(&document, "findings", swl_findings_json(page->chart.timeline));
    swl_document_member(&document, "verdict", json_incref(page->verdict) ?: json_null());
    swl_diagnosis_write_json(&page->diagnosis, &document);
    write_evidence(page, &document);
    write_names(page, &document);
    swl_page_write_lanes(page, &document);
    swl_step_map_write(&page->step_map, &page->chart, &document);
    write_path(page, &document);
    write_rows(&page->fill, &document);
    swl_document_end(&document);
}
