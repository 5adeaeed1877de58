/* Pings a device, and watches answers come: that makes them a round trip wide, not a drain. */
#ifndef SWL_RECORD_FACTS_EXCHANGE_H
#define SWL_RECORD_FACTS_EXCHANGE_H

#include "record/source.h"

/* These two return 0 or SWL_REGION_GONE. The first opens a poll, and the second closes it. */
int swl_exchange_ping(struct swl_source_state *source);
int swl_exchange_look_out(struct swl_source_state *source);

/* That lane's markers were just drained. Works out when it will next turn a block, and answer. */
void swl_exchange_expect(struct swl_source_state *source, uint32_t index);

/* A time no later than the sending of that ping. False if it is not remembered. */
bool swl_exchange_sent(const struct swl_evidence *evidence, uint32_t ping,
                       struct swl_host_time *at);

#endif
