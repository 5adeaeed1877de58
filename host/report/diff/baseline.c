#include "report/diff/baseline.h"

#include "report/diff/sample.h"
#include "json/value.h"

#define MOST_MARKERS (1u << 19) /* a larger run is not walked again; its medians are sharp */
#define SAVED_IN_ALL 8192u      /* spans */
#define MOST_SAVED 256u         /* of one name on one device */
#define LEAST_SAVED 16u
#define ROUGH 0.02 /* of a median */

/* Its median is uncertain, or says little of where its time goes. */
static bool needs_pairs(const struct swl_figures *figures)
{
    double median_ns = (double)figures->median.ns, count = (double)figures->count;
    double range_ns = (double)figures->median.high_ns - (double)figures->median.low_ns;
    return figures->count >= SWL_FEWEST_PAIRS &&
           (range_ns > ROUGH * median_ns ||
            (double)figures->sums.total_ns > (1 + 10 * ROUGH) * median_ns * count);
}

/* A name is sampled on all devices or on none. Returns how many parts that makes, or an error. */
static int64_t choose_rows(struct swl_diff *diff, const struct swl_summary *summary,
                           struct swl_error *error)
{
    int rc = 0;
    for (int parts = 0; parts < 2; parts++) {
        for (size_t i = 0; i < summary->devices.count; i++) {
            const struct swl_breakdown *device = &summary->devices.items[i];
            struct swl_change_place place = swl_change_place_of(device->device);
            for (size_t j = 0; rc == 0 && j < device->names.count; j++) {
                const struct swl_row *row = &device->names.items[j];
                if (parts || needs_pairs(&row->figures))
                    rc = swl_diff_add_row(diff, SWL_OLD, swl_change_name_of(row->label),
                                          parts ? &place : NULL, &row->figures, error);
            }
        }
    }
    return rc < 0 ? rc : (int64_t)diff->by_place.count;
}

static json_t *name_json(struct swl_change_name name)
{
    return json_pack("{ss ss ss*}", "category", name.category, "name", name.text, "by", name.by);
}

static json_t *sample_json(const struct swl_change *change, const struct swl_change *part)
{
    const struct swl_pair_sample *sample = &part->sides[SWL_OLD].sample;
    json_t *spans = json_array();
    for (size_t i = 0; i < sample->all.count; i++)
        spans = swl_json_append(
            spans, json_pack("[II]", (json_int_t)(sample->all.items[i].key >> SWL_KEY_SHIFT),
                             (json_int_t)sample->all.items[i].ns));
    return swl_json_join(name_json(change->name),
                         json_pack("{sI sI si so}", "rank", (json_int_t)part->place.rank, "device",
                                   (json_int_t)part->place.device, "halvings",
                                   (int)sample->halvings, "spans", spans));
}

static int take_samples(struct swl_timeline *timeline, const struct swl_summary *summary,
                        json_t **samples, struct swl_error *error)
{
    struct swl_diff diff = { 0 };
    int64_t parts = timeline->markers.kept <= MOST_MARKERS ? choose_rows(&diff, summary, error) : 0;
    size_t most = parts > 0 ? SWL_MIN(SAVED_IN_ALL / (size_t)parts, MOST_SAVED) : 0;
    int rc = parts < 0 ? (int)parts : 0;
    if (most >= LEAST_SAVED && (rc = swl_diff_sample(&diff, SWL_OLD, timeline, most, error)) == 0)
        for (const struct swl_change *change = diff.changes.items;
             change < swl_array_end(&diff.changes); change++)
            for (size_t i = 0; i < change->parts.count; i++)
                *samples = swl_json_append(*samples, sample_json(change, &change->parts.items[i]));
    swl_diff_free(&diff);
    return rc;
}

static json_t *waits_json(const struct swl_timeline *timeline, const struct swl_usage *usage)
{
    bool *listed = calloc(timeline->label_count + 1, sizeof *listed);
    json_t *waits = listed ? json_array() : NULL;
    for (size_t i = 0; waits && i < usage->uses.count; i++) {
        const struct swl_use *use = &usage->uses.items[i];
        if (!swl_activity_waits(use->activity) || use->label->left_out || listed[use->label->index])
            continue;
        listed[use->label->index] = true;
        waits = swl_json_append(waits, name_json(swl_change_name_of(use->label)));
    }
    free(listed);
    return waits;
}

int swl_baseline_make(struct swl_timeline *timeline, const struct swl_summary *summary,
                      const struct swl_usage *usage, json_t **out, struct swl_error *error)
{
    json_t *samples = json_array();
    int rc = take_samples(timeline, summary, &samples, error);
    *out = json_pack("{so so}", "waits", waits_json(timeline, usage), "samples", samples);
    return rc < 0 || *out ? rc : swl_fail_memory(error);
}

/* NULL if the diff leaves that name out. */
static struct swl_change *change_of(const struct swl_diff *diff, const json_t *row)
{
    struct swl_change_name name = { json_string_value(json_object_get(row, "category")),
                                    json_string_value(json_object_get(row, "name")),
                                    json_string_value(json_object_get(row, "by")) };
    return name.category && name.text ? swl_diff_find(diff, name) : NULL;
}

/* Returns 1 if it is no sample. */
static int load_sample(struct swl_diff *diff, enum swl_side side, json_t *row,
                       struct swl_error *error)
{
    json_int_t rank, device, halvings, key, ns;
    json_t *spans;
    if (json_unpack(row, "{sI sI sI so}", "rank", &rank, "device", &device, "halvings", &halvings,
                    "spans", &spans) < 0 ||
        halvings < 0 || halvings > 64)
        return 1;
    struct swl_change *change = change_of(diff, row);
    struct swl_change *part =
        change ? swl_diff_find_part(diff, change, (struct swl_change_place){ rank, device }) : NULL;
    if (!part)
        return 0;
    struct swl_pair_sample *sample = &part->sides[side].sample;
    swl_pair_sample_halve(sample, (unsigned)halvings);
    for (size_t i = 0; i < json_array_size(spans); i++) {
        if (json_unpack(json_array_get(spans, i), "[II]", &key, &ns) < 0 || ns < 0)
            return 1;
        struct swl_keyed_length span = { (uint64_t)key << SWL_KEY_SHIFT, ns };
        if (swl_pair_sample_wants(sample, span.key) && !swl_pair_sample_add(sample, span, SIZE_MAX))
            return swl_fail_memory(error);
    }
    return 0;
}

int swl_baseline_load(struct swl_diff *diff, enum swl_side side, const char *path,
                      const json_t *saved, struct swl_error *error)
{
    const json_t *waits = json_object_get(saved, "waits");
    const json_t *samples = json_object_get(saved, "samples");
    int rc = 0;
    for (size_t i = 0; i < json_array_size(waits); i++)
        swl_diff_note_wait(diff, change_of(diff, json_array_get(waits, i)));
    for (size_t i = 0; rc == 0 && i < json_array_size(samples); i++)
        rc = load_sample(diff, side, json_array_get(samples, i), error);
    return rc <= 0 ? rc
                   : swl_fail(error, SWL_ERROR_FORMAT,
                              "%s: a sample under 'for_diff' is not usable; save it again with "
                              "`swimlane summary --json`",
                              path);
}
