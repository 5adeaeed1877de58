#include "timeline/doubts/oddities.h"

#include "timeline/doubts/findings.h"

void swl_oddities_tell(struct swl_model *model, const struct swl_timeline_lane *lane,
                       const struct swl_oddities *oddities)
{
    if (oddities->misnamed)
        swl_find_in_lane(model, SWL_FINDING_NOTE, lane,
                         "ended a span under another name than it began with ('%.200s'), so it and "
                         "those around it are called uncertain; give every begin its end, or use "
                         "SWL_SCOPE",
                         oddities->misnamed->text);
    if (oddities->no_leaf)
        swl_find_in_lane(model, SWL_FINDING_NOTE, lane,
                         "has an uncertain span '%.200s' of no length, as a leaf is when its lane "
                         "marks anything inside it; use SWL_SCOPE for it, and give each interrupt "
                         "a lane of its own",
                         oddities->no_leaf->text);
    if (oddities->key_reused)
        swl_find_in_lane(model, SWL_FINDING_NOTE, lane,
                         "began the keyed span '%.200s' with a key that was still open, so the "
                         "older one is partial; end every keyed span, and give those that overlap "
                         "keys of their own",
                         oddities->key_reused->text);
    /* A ring that overwrote has lost begins, and is known to. */
    if (oddities->never_begun && !lane->meta.history.evicted && !lane->meta.history.lapped)
        swl_find_in_lane(model, SWL_FINDING_NOTE, lane,
                         "ended a keyed span '%.200s' that it was not seen to begin, so that is "
                         "partial; if it began on another lane, mark it with swl_begin_shared() "
                         "and swl_end_shared()",
                         oddities->never_begun->text);
    if (oddities->too_many_keyed)
        swl_find_in_lane(model, SWL_FINDING_LOSS, lane,
                         "had its oldest keyed spans given up as partial, since more than %u were "
                         "open at once; end each '%.200s' with the name and key of its begin",
                         SWL_MOST_OPEN_KEYED, oddities->too_many_keyed->text);
    if (oddities->too_many_arguments)
        swl_find_in_lane(model, SWL_FINDING_NOTE, lane,
                         "gave a span more than %u arguments, and the rest are left out; use "
                         "counters for so many values",
                         SWL_MOST_ARGUMENTS);
}
