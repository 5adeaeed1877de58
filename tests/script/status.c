/* `status` reads only each lane's last chunk, and must find what the whole capture leaves open. */
#include "report/status/status.h"
#include "check.h"

#include <inttypes.h>

static struct entry *find_open(struct trial *trial, const struct swl_open_span *open,
                               enum fate fate)
{
    for (struct entry *entry = trial->entries; entry < trial->entries + trial->count; entry++) {
        const struct step *begin = entry->span->begin;
        if (!entry->found && entry->known && entry->state == STILL_OPEN && begin->fate == fate &&
            begin->lane == open->id.track->lane->meta.lane && begin->task == open->id.task &&
            begin->name == name_number(open->id.label) &&
            (begin->fate == DROPPED ||
             (open->keyed == (entry->span->shape == KEYED) && open->depth == entry->span->depth)))
            return entry;
    }
    return NULL;
}

static void check_open(struct trial *trial, const struct swl_open_span *open)
{
    const struct script *script = &trial->program->script;
    struct entry *entry = find_open(trial, open, KEPT) ?: find_open(trial, open, DROPPED);
    if (!entry)
        trial_fail(trial, "%s #%" PRIu64 " is not open on lane %u", open->id.label->text,
                   open->id.task, open->id.track->lane->meta.lane);
    entry->found = true;
    int64_t off_ns = open->age_ns - (script->stop_ns - entry->span->begin->ns);
    if (open->age_ns >= 0 && script->direct && !trial->program->sleepy && llabs(off_ns) > 1000000)
        trial_fail(trial, "the age of step %td is %" PRId64 " ns off",
                   entry->span->begin - script->steps, off_ns);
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
    for (size_t lane = 0; lane < timeline->lane_count; lane++)
        for (size_t i = 0; i < status.lanes[lane].open.count; i++)
            check_open(trial, &status.lanes[lane].open.items[i]);
    for (struct entry *entry = trial->entries; entry < trial->entries + trial->count; entry++)
        if (entry->known && entry->state == STILL_OPEN && !entry->found)
            trial_fail(trial, "the span of step %td is open, and is not shown",
                       entry->span->begin - trial->program->script.steps);
    swl_status_free(&status);
    swl_timeline_close(timeline);
}
