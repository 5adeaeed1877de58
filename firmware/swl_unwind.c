/* Ends the spans that a longjmp has left. An image that never unwinds can leave this file out. */
#include "swl_collector.h"

SWL_PUBLIC uint32_t swl_depth(struct swl_lane *lane)
{
    if (!lane->status)
        return 0;
    int32_t kept = (int16_t)lane->nesting;
    if (kept < 0) /* more ends than begins have come, and later begins must count from 0 */
        lane->nesting -= (uint32_t)kept;
    uint32_t depth = (lane->nesting & 0xffffu) + lane->deep;
    for (uint32_t bits = lane->dropped; bits; bits >>= 1)
        depth += bits & 1;
    return depth;
}

/* A lane does not know the names of its open spans, so these ends bear the one that is no name's.
 */
SWL_PUBLIC void swl_unwind(struct swl_lane *lane, uint32_t depth)
{
    for (uint32_t open = swl_depth(lane); open > depth; open--)
        swl_lane_write_slowly(lane, SWL_TAG(SWL_RECORD_END, 0, SWL_MAX_NAMES), swl_port_counter(),
                              0, 0, 0);
}
