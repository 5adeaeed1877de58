/* Keeps a tally for each name on each device of one rank, and then folds them into rows. */
#ifndef SWL_REPORT_SUMMARY_BREAKDOWN_H
#define SWL_REPORT_SUMMARY_BREAKDOWN_H

#include "report/summary/ledger.h"

struct swl_name_tally {
    struct swl_tally tally;
    const struct swl_label *label;
    const struct swl_timeline_device *device;
};

/* Zeroed, it is empty. */
struct swl_tallies {
    struct swl_cover_store store;
    SWL_ARRAY(struct swl_name_tally) of_rank;
    struct swl_map by_device;                  /* device, label -> of_rank */
    struct swl_map met;                        /* lane that lost markers, label -> of_rank */
    SWL_ARRAY(struct swl_name_tally) combined; /* by label */
    SWL_ARRAY(struct swl_joint *) joints;      /* likewise */
};

/* These return false when memory is out. `lanes` are the device's selected ones. */
bool swl_tallies_take(struct swl_tallies *tallies, struct swl_ledger *ledger);
bool swl_tallies_fold_device(struct swl_tallies *tallies, const struct swl_lane_summary *lanes,
                             struct swl_breakdown *breakdown);
bool swl_tallies_fold_combined(struct swl_tallies *tallies, struct swl_breakdown *breakdown);

/* Once all of a rank's devices are folded. */
void swl_tallies_end_rank(struct swl_tallies *tallies);

void swl_tallies_free(struct swl_tallies *tallies);

#endif
