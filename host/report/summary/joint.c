#include "report/summary/joint.h"

#include "report/place.h"

#include <math.h>
#include <stdlib.h>

void swl_joint_note_track(struct swl_joint *joint, const struct swl_track *track)
{
    joint->track = joint->track ? joint->track : track;
    joint->on_two_clocks |= !swl_comparable(joint->track, track);
}

void swl_joint_merge(struct swl_joint *into, struct swl_joint *from, struct swl_cover_store *store)
{
    swl_joint_note_track(into, from->track);
    into->on_two_clocks |= from->on_two_clocks;
    for (int kind = 0; kind < SWL_NO_WORK; kind++)
        swl_cover_merge(&into->covers[kind], &from->covers[kind], store);
}

double swl_joint_rate(struct swl_joint *joint, enum swl_work_kind kind, double amount,
                      struct swl_cover_store *store)
{
    int64_t ns = joint && !joint->on_two_clocks ? swl_cover_ns(&joint->covers[kind], store) : 0;
    return ns < 0 ? NAN : swl_work_rate((struct swl_work){ amount, ns });
}

void swl_joint_free(struct swl_joint *joint)
{
    for (int kind = 0; joint && kind < SWL_NO_WORK; kind++)
        swl_cover_free(&joint->covers[kind]);
    free(joint);
}
