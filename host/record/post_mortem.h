/* Reads all that a dumped region still holds. The same dump always gives the same capture. */
#ifndef SWL_RECORD_POST_MORTEM_H
#define SWL_RECORD_POST_MORTEM_H

#include "capture/writer.h"
#include "transport/transport.h"

/* Writes it as that device, and adds to `totals`. Takes over `transport`, also on failure. */
int swl_post_mortem(struct swl_transport *transport, uint32_t device, struct swl_writer *writer,
                    struct swl_end_meta *totals, struct swl_error *error);

#endif
