#include "links.h"

#include <stdlib.h>

void arrows_note(struct arrows *arrows, const struct entry *entry, const struct swl_span *span)
{
    for (const struct swl_link_end *end = span->links; end < span->links + span->link_count;
         end++) {
        struct arrow *arrow = arrows->all.items, *stop = arrow + arrows->all.count;
        while (arrow < stop && arrow->id != end->id)
            arrow++;
        if (arrow == stop) {
            if (!(arrow = swl_array_push(&arrows->all)))
                abort();
            *arrow = (struct arrow){ end->id, .name = name_number(end->label) };
        }
        *(end->outgoing ? &arrow->source : &arrow->target) = entry;
    }
}

static bool is_run_of(const struct entry *entry, const struct step *link, uint64_t task)
{
    const struct step *begin = entry->span->begin;
    return entry->span->shape <= KEYED && begin && begin->has_task && begin->task == task &&
           begin->epoch == link->epoch;
}

static bool has_launch_between(const struct step *one, const struct step *other)
{
    for (const struct step *step = SWL_MIN(one, other); step < SWL_MAX(one, other); step++)
        if (step->verb == OPEN && step->lane == one->lane)
            return true;
    return false;
}

/* The span that one end of a link means, if the task ran once and as one block; else NULL. */
static const struct entry *only_run(const struct trial *trial, const struct step *link,
                                    uint32_t lane, uint64_t task)
{
    const struct entry *only = NULL, *stop = trial->entries + trial->count;
    for (const struct entry *entry = trial->entries; entry < stop && !only; entry++)
        if (is_run_of(entry, link, task) && entry->span->begin->lane == lane)
            only = entry;
    for (const struct entry *entry = trial->entries; entry < stop && only; entry++)
        if (entry != only && is_run_of(entry, link, task) &&
            (entry->span->begin->lane == lane ||
             entry->span->begin->name == only->span->begin->name))
            return NULL;
    return only && only->found &&
                   !(lane == link->lane && has_launch_between(link, only->span->begin))
               ? only
               : NULL;
}

static bool is_drawn(const struct arrows *arrows, struct arrow wanted)
{
    for (const struct arrow *arrow = arrows->all.items;
         arrow < arrows->all.items + arrows->all.count; arrow++)
        if (arrow->name == wanted.name && arrow->source == wanted.source &&
            arrow->target == wanted.target)
            return true;
    return false;
}

/* Its source may be another link's, since a dependency passes through a task with no span. */
static bool was_written(const struct script *script, const struct arrow *arrow)
{
    bool source = false, target = false;
    for (const struct step *link = script->steps; link < script->steps + script->count; link++) {
        if (link->verb != LINK || link->fate != KEPT)
            continue;
        source |= is_run_of(arrow->source, link, link->task);
        target |= is_run_of(arrow->target, link, link->target_task) && link->name == arrow->name;
    }
    return source && target &&
           arrow->source->span->begin->epoch == arrow->target->span->begin->epoch;
}

void arrows_check(struct arrows *arrows, struct trial *trial, bool whole)
{
    const struct script *script = &trial->program->script;
    for (size_t i = 0; i < arrows->all.count; i++) {
        const struct arrow *arrow = &arrows->all.items[i];
        if (!arrow->source || !arrow->target || !was_written(script, arrow))
            trial_fail(trial, "an arrow at step %td lacks an end, or no link asks for it",
                       first_step((arrow->source ?: arrow->target)->span) - script->steps);
    }
    for (const struct step *link = script->steps; link < script->steps + script->count; link++) {
        if (link->verb != LINK || link->fate != KEPT || !whole)
            continue;
        struct arrow wanted = { 0, link->name, only_run(trial, link, link->source_lane, link->task),
                                only_run(trial, link, link->target_lane, link->target_task) };
        if (wanted.source && wanted.target && wanted.source != wanted.target &&
            !is_drawn(arrows, wanted))
            trial_fail(trial, "the link of step %td has no arrow", link - script->steps);
    }
    coverage.arrows += arrows->all.count;
    free(arrows->all.items);
}
