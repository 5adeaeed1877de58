/* When the spans of one name that tell of their work ran, for their joint rate. */
#ifndef SWL_REPORT_SUMMARY_JOINT_H
#define SWL_REPORT_SUMMARY_JOINT_H

#include "report/summary/cover.h"
#include "report/summary/tally.h"

/* Zeroed, it is empty. */
struct swl_joint {
    const struct swl_track *track; /* any of theirs */
    bool on_two_clocks;
    struct swl_cover covers[SWL_NO_WORK];
};

/* Comes before any of that track's spans is added to a cover. */
void swl_joint_note_track(struct swl_joint *joint, const struct swl_track *track);

void swl_joint_merge(struct swl_joint *into, struct swl_joint *from, struct swl_cover_store *store);

/* That amount over the time in which any ran, or NAN. `joint` may be NULL. */
double swl_joint_rate(struct swl_joint *joint, enum swl_work_kind kind, double amount,
                      struct swl_cover_store *store);

/* Frees `joint` itself too. */
void swl_joint_free(struct swl_joint *joint);

#endif
