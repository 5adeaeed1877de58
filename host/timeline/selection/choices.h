/* Reads the options that choose what a timeline shows, for the command and for bindings alike. */
#ifndef SWL_TIMELINE_SELECTION_CHOICES_H
#define SWL_TIMELINE_SELECTION_CHOICES_H

#include "swl_region.h"
#include "timeline/timeline.h"

#define SWL_MOST_RANGES 1024

/* The lists that chosen options point into. It starts zeroed, and needs no freeing. */
struct swl_choices {
    uint32_t lanes[SWL_MAX_LANES];
    bool has_lane[SWL_MAX_LANES];
    struct swl_range ranks[SWL_MOST_RANGES], devices[SWL_MOST_RANGES];
};

/* `option` is as typed, without its dashes. `choices` and `value` must outlive `options`. */
int swl_choose(struct swl_choices *choices, struct swl_timeline_options *options,
               const char *option, const char *value, struct swl_error *error);

#endif
