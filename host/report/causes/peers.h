/* Compares like with like: the lanes of one kind on a device, or that kind across devices. */
#ifndef SWL_REPORT_CAUSES_PEERS_H
#define SWL_REPORT_CAUSES_PEERS_H

#include "report/summary/summary.h"
#include "report/usage/usage.h"

/* A difference from a typical peer, in time of one lane. */
struct swl_excess {
    double ns;
    double noise_ns;               /* what it must exceed to mean anything */
    double loss_ns;                /* how much of it loss could explain */
    const struct swl_label *label; /* that has the largest share, or NULL */
    double own, usual;             /* of that name: a mean length, or a count */
    bool has_children;             /* so that length is only a part of the span's */
};

enum swl_excess_kind {
    SWL_EXCESS_SLOWER,    /* the same spans take longer */
    SWL_EXCESS_LATER,     /* its first span begins later */
    SWL_EXCESS_MORE,      /* it runs more spans, or larger ones */
    SWL_EXCESS_UNSPANNED, /* it waits less, by more than those explain */
    SWL_EXCESS_KINDS,
};

/* A lane, or a device's lanes of one kind. Lengths are those of one of its lanes. */
struct swl_peer {
    const struct swl_lane_summary *first, *last; /* its lanes that begin first, and end last */
    size_t lane_count;
    double work_ns, wait_ns, hole_ns;
    double lost;          /* markers */
    double mean_work_ns;  /* of a device's lanes, whereas its `work_ns` is the most */
    double wait_variance; /* of that sum */
    bool set_apart;       /* a lane with a cause of its own, which is not its device's */

    /* Filled by the comparison. */
    const struct swl_peer *typical; /* the median of the others by their work; NULL if alone */
    struct swl_excess excess[SWL_EXCESS_KINDS];
    double lag_ns, bound_ns; /* of its end after a typical one's; NAN without a common clock */
    double ends_after_ns;    /* that, or without such a clock how much longer it ran */
    double holds_ns;         /* how long it keeps the others, or the run's end, waiting */
};

/* Peers that are compared with each other. */
struct swl_peer_field {
    uint32_t kind;
    struct swl_peer *peers;
    size_t count;
    double mean_work_ns;
};

/* Lanes come by device and then by kind; devices by kind. */
struct swl_peers {
    SWL_ARRAY(struct swl_peer) lanes, devices;
    SWL_ARRAY(struct swl_peer_field) lane_fields, device_fields;
};

/* In this order, on `peers` that start zeroed; the second may be repeated. Each returns false when
 * memory is out. */
bool swl_compare_lanes(const struct swl_summary *summary, const struct swl_usage *usage,
                       struct swl_peers *peers);
bool swl_compare_devices(const struct swl_usage *usage, struct swl_peers *peers);

void swl_peers_free(struct swl_peers *peers);

#endif
