/* The page's tables of ranks, groups and lanes, and what each lane's time went to. */
#include "export/page/page.h"

#include "base/quantity.h"
#include "export/caption.h"

#include <stdlib.h>

#define MOST_NAMES 5 /* of a lane; the rest are other work */

/* Takes the text. */
static json_t *caption_json(char *text)
{
    json_t *json = text ? swl_json_bytes(text) : NULL;
    free(text);
    return json;
}

static void write_groups(const struct swl_chart *chart, struct swl_document *document)
{
    swl_document_list(document, "ranks");
    for (size_t i = 0; i < chart->timeline->rank_count; i++) {
        const struct swl_timeline_rank *rank = &chart->timeline->ranks[i];
        swl_document_row(
            document,
            swl_json_join(swl_json_rank(rank),
                          json_pack("{so sb}", "title", caption_json(swl_caption_rank(chart, rank)),
                                    "stated_times", rank->meta.stated_times)));
    }
    swl_document_list(document, "groups");
    for (size_t i = 0; i < chart->groups.count; i++) {
        const struct swl_group *group = &chart->groups.items[i];
        swl_document_row(
            document,
            swl_json_join(swl_json_device(group->device),
                          json_pack("{so}", "title", caption_json(swl_caption_group(group)))));
    }
    swl_document_list(document, "strips");
    for (size_t i = 0; i < chart->strips.count; i++) {
        const struct swl_strip *strip = &chart->strips.items[i];
        swl_document_row(document, json_pack("[IIo]", (json_int_t)strip->group->index,
                                             (json_int_t)strip->lane->meta.lane,
                                             caption_json(swl_caption_lane(strip->lane))));
    }
}

/* The first track that had that key. */
static json_t *first_with(json_t *firsts, const char *key, const struct swl_track *track)
{
    if (!json_object_get(firsts, key))
        json_object_set_new(firsts, key, json_integer(track->index));
    return json_object_get(firsts, key);
}

/* Tracks of one axis may be compared. Those of one counter differ by no more than its bound. */
static void write_tracks(const struct swl_timeline *timeline, struct swl_document *document)
{
    json_t *axes = json_object(), *counters = json_object();
    swl_document_list(document, "tracks");
    for (size_t i = 0; i < timeline->track_count; i++) {
        const struct swl_track *track = &timeline->tracks[i];
        json_t *axis = track->placed ? first_with(axes, track->clock, track) : NULL;
        json_t *counter = first_with(counters, swl_phrase("%p", swl_counter_of(track)).text, track);
        json_int_t bound_ns = swl_difference_bound_ns(track, 0, track, 0);
        swl_document_row(document, json_pack("[O?OI]", axis, counter, bound_ns));
    }
    json_decref(axes);
    json_decref(counters);
}

static bool is_work(const struct swl_use *use)
{
    return !use->keyed && !swl_activity_waits(use->activity) && use->self_ns;
}

/* Pairs of a label and its self time, the longest first. They come out of `busy_ns`. */
static json_t *work_json(const struct swl_page *page, const struct swl_lane_usage *lane,
                         int64_t *busy_ns)
{
    const struct swl_use *uses = page->diagnosis.usage.uses.items, *top[MOST_NAMES + 1];
    size_t count = 0;
    for (size_t i = lane->first_use; i < lane->first_use + lane->use_count; i++) {
        size_t place = count;
        if (!is_work(&uses[i]) || uses[i].label->left_out)
            continue;
        for (; place && top[place - 1]->self_ns < uses[i].self_ns; place--)
            top[place] = top[place - 1];
        top[place] = &uses[i];
        count = SWL_MIN(count + 1, MOST_NAMES);
    }
    json_t *list = json_array();
    for (size_t i = 0; i < count && top[i]->self_ns <= *busy_ns; i++) {
        if (!page->names.items[top[i]->label->index].listed)
            continue;
        *busy_ns -= top[i]->self_ns;
        list = swl_json_append(
            list, json_pack("[II]", (json_int_t)top[i]->label->index, (json_int_t)top[i]->self_ns));
    }
    return list;
}

static json_int_t take(int64_t *rest_ns, int64_t ns)
{
    ns = SWL_MIN(ns, *rest_ns);
    *rest_ns -= ns;
    return ns;
}

/* In the order of LANE_PARTS in web/lanes.js. With the work, they add up to the elapsed time. */
static json_t *parts_json(const struct swl_page *page, const struct swl_lane_summary *lane,
                          int64_t other_ns)
{
    const struct swl_diagnosis *diagnosis = &page->diagnosis;
    const struct swl_lane_time *time = &lane->time;
    uint32_t index = lane->lane->index;
    int64_t idle_ns = time->idle_ns;
    json_t *list = json_pack("[III]", (json_int_t)other_ns, (json_int_t)time->unfinished_ns,
                             take(&idle_ns, diagnosis->usage.lanes[index].wait_ns));
    for (size_t owner = 0; owner < SWL_OWNERS; owner++) {
        int64_t ns = diagnosis->idle.lanes ? diagnosis->idle.lanes[index].idle.ns[owner] : 0;
        list = swl_json_append(list, json_integer(take(&idle_ns, ns)));
    }
    list = swl_json_append(list, json_integer(time->blocked_ns));
    list = swl_json_append(list, json_integer(time->unknown_ns));
    return swl_json_append(list, json_integer(idle_ns));
}

void swl_page_write_lanes(const struct swl_page *page, struct swl_document *document)
{
    write_groups(&page->chart, document);
    write_tracks(page->chart.timeline, document);
    swl_document_list(document, "lane_times");
    for (size_t i = 0; i < page->summary.lanes.count; i++) {
        const struct swl_lane_summary *lane = &page->summary.lanes.items[i];
        if (!lane->lane->track_count)
            continue;
        int64_t other_ns = lane->time.busy_ns;
        json_t *work = work_json(page, &page->diagnosis.usage.lanes[lane->lane->index], &other_ns);
        swl_document_row(
            document,
            json_pack("[IIfoo]",
                      (json_int_t)swl_chart_strip(&page->chart, lane->lane->tracks)->index,
                      (json_int_t)lane->time.elapsed_ns,
                      swl_percent(lane->time.busy_ns, lane->time.elapsed_ns), work,
                      parts_json(page, lane, other_ns)));
    }
}
