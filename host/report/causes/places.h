/* The causes that lie in a place: a peer that differs from the others, or a starved device. */
#ifndef SWL_REPORT_CAUSES_PLACES_H
#define SWL_REPORT_CAUSES_PLACES_H

#include "report/causes/cause.h"

/* Compares the peers, and sets the run's length. False when memory is out. */
bool swl_claim_places(const struct swl_summary *summary, const struct swl_usage *usage,
                      const struct swl_idle *idle, struct swl_peers *peers,
                      struct swl_causes *causes);

/* The place of a device among its peers: its rank alone, if that says enough. */
struct swl_where swl_where_device(const struct swl_timeline *timeline,
                                  const struct swl_timeline_device *device);

/* Whether the peer has no rank, and began only when a typical one had ended. */
bool swl_follows_as_a_run(const struct swl_peer *peer);

#endif
