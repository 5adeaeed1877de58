/* Adds up the spans of some lanes: all that a summary does for each span. */
#ifndef SWL_REPORT_SUMMARY_LEDGER_H
#define SWL_REPORT_SUMMARY_LEDGER_H

#include "base/map.h"
#include "report/summary/joint.h"
#include "report/summary/summary.h"

/* Its times are not clipped to the window yet. */
struct swl_track_tally {
    struct swl_tasks tasks;
    struct swl_lane_time time;
    uint64_t spans, lost;
    int64_t first_ns, last_ns;
    int64_t in_flight_ns;
    bool lost_uncounted, has_keyed;
};

/* What the lanes of one device have in common of one name. */
struct swl_device_name {
    const struct swl_timeline_device *device;
    const struct swl_label *label;
    struct swl_distribution lengths; /* to be recounted */
    struct swl_joint *joint;         /* NULL until a span tells of its work */
};

struct swl_argument_tally {
    const struct swl_label *label;
    enum swl_work_kind work;
    struct swl_value_sums values;
    unsigned __int128 ns; /* of `flops` and `bytes`: the whole lengths of their spans */
};

/* The keyed spans, or else the nested ones, of one name on one lane. */
struct swl_account {
    /* Since its track's turn began. A track is too short for their differences to overflow. */
    struct swl_running_sums {
        uint64_t inside_ns, self_ns, same_name_ns, same_category_ns;
        unsigned __int128 squares, keyed_ns;
    } running;
    uint64_t until_look, next_look;        /* closed spans: still to come, and in all by then */
    struct swl_buckets buckets;            /* of its name's lengths, during its turn */
    struct swl_cover *covers[SWL_NO_WORK]; /* NULL until this turn needs them */
    SWL_ARRAY(struct swl_argument_tally) arguments;

    const struct swl_timeline_lane *lane;
    struct swl_device_name *name;
    bool keyed, has_children;
    struct swl_sums sums; /* but for work, which its arguments tell */
    double squares;       /* of self times, or of keyed spans' lengths */
    void *notes;          /* the companion's */
};

/* How many of its spans are closed. */
static inline uint64_t swl_account_count(const struct swl_account *account)
{
    return account->next_look - account->until_look;
}

/* Start it zeroed but for the first four. Its labels are those of one share. */
struct swl_ledger {
    struct swl_track_tally *tracks; /* by index; it touches only its own */
    struct swl_cover_store *store;
    const struct swl_companion *companion; /* may be NULL */
    void *companions_own;

    const struct swl_track *track; /* whose turn it is */
    struct swl_track_tally tally;  /* that track's, which is near no other thread's */
    SWL_ARRAY(struct swl_account *) accounts, in_turn;
    SWL_ARRAY(struct swl_device_name *) names;
    struct swl_map account_places, name_places, argument_places;
};

/* False when memory is out. */
bool swl_ledger_add(struct swl_ledger *ledger, const struct swl_batch *batch);

/* Ends the turn of any other track, which brings its sums up to date. `track` may be NULL. */
void swl_ledger_turn_to(struct swl_ledger *ledger, const struct swl_track *track);

void swl_ledger_free(struct swl_ledger *ledger);

#endif
