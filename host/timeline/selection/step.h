/* Which spans are the run's steps, and what their numbers are. */
#ifndef SWL_TIMELINE_SELECTION_STEP_H
#define SWL_TIMELINE_SELECTION_STEP_H

#include "timeline/event.h"

#include <string.h>

#define SWL_PROFILER_STEP "ProfilerStep#"

/* `name` is what --step gave, or NULL. PyTorch's steps have a name each. */
static inline bool swl_names_step(const struct swl_label *label, const char *name)
{
    bool numbered = !strncmp(label->text, SWL_PROFILER_STEP, strlen(SWL_PROFILER_STEP));
    if (!name)
        return numbered || !strcmp(label->text, "step");
    return !strcmp(label->text, name) ||
           (numbered && (!strcmp(name, "ProfilerStep") || !strcmp(name, SWL_PROFILER_STEP "N")));
}

/* Counts one lane's steps. Zeroed, it starts from 0. */
struct swl_step_counter {
    uint64_t next;
    bool lost; /* since markers were, so that a count means nothing */
};

/* False if the step's number is unknown. */
static inline bool swl_number_step(struct swl_step_counter *counter, const struct swl_span *span,
                                   uint64_t *number)
{
    *number = span->has_task ? span->task : counter->next;
    counter->next++;
    return span->has_task || !counter->lost;
}

#endif
