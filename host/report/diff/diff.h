/* What changed between two sides, each of one or more runs, and whether that can be trusted. */
#ifndef SWL_REPORT_DIFF_DIFF_H
#define SWL_REPORT_DIFF_DIFF_H

#include "base/output.h"
#include "report/diff/change.h"
#include "timeline/timeline.h"

enum swl_diff_outcome {
    SWL_DIFF_FINE,
    SWL_DIFF_CANNOT_TELL,
    SWL_DIFF_SLOWER, /* only if `gated` */
};

/* Zeroed but for its first four members, it is ready. */
struct swl_diff {
    struct swl_change_rules rules;
    bool gated;
    struct swl_timeline_options reading;
    struct swl_warner warner; /* gets what differs in how the runs were made, and their findings */

    size_t runs[SWL_SIDES];
    SWL_ARRAY(struct swl_change) changes; /* once judged, the worst first */
    json_t *doubts;                       /* sentences, each a reason not to trust a whole run */
    size_t verdicts[SWL_CHANGE_VERDICTS], doubtful; /* how many names */
    enum swl_diff_outcome outcome;

    json_t *places;     /* category -> name -> index into `changes` */
    json_t *conditions; /* of the first run */
    json_t *warnings;   /* the keys are those that were given */
};

/* `input` is a capture, a saved summary, or a folder of either that holds one run or several. */
int swl_diff_load(struct swl_diff *diff, enum swl_side side, const char *input,
                  struct swl_error *error);

/* What swl_diff_load() does for each run: its conditions, then each of its names. */
int swl_diff_add_run(struct swl_diff *diff, enum swl_side side, const char *path,
                     json_t *conditions, struct swl_error *error);
int swl_diff_add_name(struct swl_diff *diff, enum swl_side side, const char *category,
                      const char *name, const struct swl_figures *figures, struct swl_error *error);
int swl_diff_add_doubt(struct swl_diff *diff, const char *sentence, struct swl_error *error);

/* Once both sides are loaded. */
int swl_diff_judge(struct swl_diff *diff, struct swl_error *error);

void swl_diff_write_json(const struct swl_diff *diff, struct swl_output *output);

void swl_diff_free(struct swl_diff *diff);

#endif
