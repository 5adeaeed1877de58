/* What a transport from swl_transport_map() can do beyond any other. */
#ifndef SWL_TRANSPORT_MAPPING_H
#define SWL_TRANSPORT_MAPPING_H

#include "transport/transport.h"

/* Gives storage to all of a region that its producer left sparse, or fails for want of room. */
int swl_transport_reserve(struct swl_transport *transport, struct swl_error *error);

#endif
