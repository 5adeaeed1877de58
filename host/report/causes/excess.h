/* Divides the difference between a peer and a typical one into its parts. */
#ifndef SWL_REPORT_CAUSES_EXCESS_H
#define SWL_REPORT_CAUSES_EXCESS_H

#include "report/causes/peers.h"

/* One peer's work of one name, summed over those of its lanes that ran it. */
struct swl_peer_work {
    const struct swl_label *label;
    uint32_t peer, lanes;
    double count, self_ns, squares, size;
    bool has_children;
};

/* `shares` are sorted by label, and then by peer. False when memory is out. */
bool swl_find_excesses(struct swl_peer_field *field, const struct swl_peer_work *shares,
                       size_t count);

#endif
