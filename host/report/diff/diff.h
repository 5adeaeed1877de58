/* What changed between two sides, each of one or more runs, and whether that can be trusted. */
#ifndef SWL_REPORT_DIFF_DIFF_H
#define SWL_REPORT_DIFF_DIFF_H

#include "base/map.h"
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

    bool several_ranks, several_devices; /* among the parts */

    /* Indexes into `changes` and their parts, until those are sorted. */
    struct swl_map by_name, by_text, by_place;
    SWL_ARRAY(char *) texts; /* that the names point to */
    json_t *conditions;      /* of the first run */
    json_t *warnings;        /* the keys are those that were given */
};

/* `input` is a capture, a saved summary, or a folder of either that holds one run or several. */
int swl_diff_load(struct swl_diff *diff, enum swl_side side, const char *input,
                  struct swl_error *error);

/* What swl_diff_load() does for each run: its conditions, then each of its rows. */
int swl_diff_add_run(struct swl_diff *diff, enum swl_side side, const char *path,
                     json_t *conditions, struct swl_error *error);
/* `place` is NULL for all devices together, and those rows come first. */
int swl_diff_add_row(struct swl_diff *diff, enum swl_side side, struct swl_change_name name,
                     const struct swl_change_place *place, const struct swl_figures *figures,
                     struct swl_error *error);
int swl_diff_add_doubt(struct swl_diff *diff, const char *sentence, struct swl_error *error);

/* NULL if there is none. Adding a row may move what they return. */
struct swl_change *swl_diff_find(const struct swl_diff *diff, struct swl_change_name name);
struct swl_change *swl_diff_find_part(const struct swl_diff *diff, const struct swl_change *change,
                                      struct swl_change_place place);

/* `change` may be NULL. */
void swl_diff_note_wait(const struct swl_diff *diff, struct swl_change *change);

/* Once both sides are loaded. */
int swl_diff_judge(struct swl_diff *diff, struct swl_error *error);

void swl_diff_write_json(const struct swl_diff *diff, struct swl_output *output);

void swl_diff_free(struct swl_diff *diff);

#endif
