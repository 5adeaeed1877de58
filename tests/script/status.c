/* `status` reads only each lane's last chunk, and must find what the whole capture leaves open. */
#include "report/status/status.h"
#include "capture/format.h"
#include "check.h"

#include <inttypes.h>

#define AGE_SLACK_NS 1000000

static bool is_alike(const struct entry *entry, const struct swl_open_span *open)
{
    const struct step *begin = entry->span->begin;
    return !entry->found && entry->known && entry->state == STILL_OPEN &&
           begin->lane == open->id.track->lane->meta.lane && begin->task == open->id.task &&
           begin->name == name_number(open->id.label) &&
           (begin->fate == DROPPED ||
            (open->keyed == (entry->span->shape == KEYED) && open->depth == entry->span->depth));
}

static int64_t age_off_ns(const struct trial *trial, const struct entry *entry,
                          const struct swl_open_span *open)
{
    const struct script *script = &trial->program->script;
    bool told = open->age_ns >= 0 && script->direct && !trial->program->sleepy;
    return told ? llabs(open->age_ns - (script->stop_ns - entry->span->begin->ns)) : 0;
}

/* A dropped begin may look like a kept one in all but its age. Of two that fit, it is the spare. */
static struct entry *find_open(struct trial *trial, const struct swl_open_span *open,
                               enum fate fate)
{
    for (struct entry *entry = trial->entries; entry < trial->entries + trial->count; entry++)
        if (is_alike(entry, open) && entry->span->begin->fate == fate &&
            age_off_ns(trial, entry, open) <= AGE_SLACK_NS)
            return entry;
    return NULL;
}

static void check_open(struct trial *trial, const struct swl_open_span *open)
{
    struct entry *entry = find_open(trial, open, KEPT) ?: find_open(trial, open, DROPPED);
    if (!entry)
        trial_fail(trial, "%s #%" PRIu64 " has not been open on lane %u for %" PRId64 " ns",
                   open->id.label->text, open->id.task, open->id.track->lane->meta.lane,
                   open->age_ns);
    entry->found = true;
}

/* The last sound span to end, unless the lane has since been reset or has ended an unsound one. */
static void check_last(const struct trial *trial, const struct swl_timeline_lane *lane,
                       const struct swl_lane_status *status)
{
    const struct expected *last = NULL;
    for (const struct expected *span = trial->spans; span < trial->spans + trial->count; span++)
        if (span->shape <= KEYED && span->end && span->end->lane == lane->meta.lane &&
            (!last || span->end > last->end))
            last = span;
    if (!last || last->states != CLOSED || lane->flags & SWL_LANE_UNPUBLISHED ||
        last->end->epoch != lane->tracks[lane->track_count - 1].epoch->meta.epoch)
        return;
    if (!status->last.label || name_number(status->last.label) != last->begin->name ||
        status->last.task != last->begin->task)
        trial_fail(trial, "the span that step %td ends is not shown as the last to finish",
                   last->end - trial->program->script.steps);
}

/* One without an age fits more of the model's spans, so it chooses last. */
static void check_lane(struct trial *trial, const struct swl_lane_status *lane)
{
    for (int ageless = 0; ageless < 2; ageless++)
        for (size_t i = 0; i < lane->open.count; i++)
            if ((lane->open.items[i].age_ns < 0) == ageless)
                check_open(trial, &lane->open.items[i]);
}

void check_status(struct trial *trial)
{
    struct swl_timeline *timeline =
        trial_read(trial, trial->path, &(struct swl_timeline_options)SWL_STATUS_READING);
    struct swl_status status;
    struct swl_error error;
    if (swl_status_find(timeline, &(struct swl_status_options){ .stuck_after_ns = 1000000000 },
                        &status, &error) < 0)
        trial_fail(trial, "%s", error.message);
    for (size_t i = 0; i < trial->count; i++)
        trial->entries[i].found = false;
    for (size_t lane = 0; lane < timeline->lane_count; lane++) {
        check_lane(trial, &status.lanes[lane]);
        check_last(trial, &timeline->lanes[lane], &status.lanes[lane]);
    }
    for (struct entry *entry = trial->entries; entry < trial->entries + trial->count; entry++)
        if (entry->known && entry->state == STILL_OPEN && !entry->found)
            trial_fail(trial, "the span of step %td is open, and is not shown",
                       entry->span->begin - trial->program->script.steps);
    swl_status_free(&status);
    swl_timeline_close(timeline);
}
