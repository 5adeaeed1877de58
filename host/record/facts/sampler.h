/* Keeps, of all the facts about one counter, the few that are worth storing. */
#ifndef SWL_RECORD_FACTS_SAMPLER_H
#define SWL_RECORD_FACTS_SAMPLER_H

#include "capture/writer.h"

struct swl_sampler;

/* `header` names the counter; its count is ignored. NULL when memory is out. */
struct swl_sampler *swl_sampler_open(const struct swl_facts_header *header,
                                     const struct swl_counter_info *counter);

/* Facts come roughly in the order of time. False when memory is out. */
bool swl_sampler_offer(struct swl_sampler *sampler, const struct swl_fact *fact);

/* Markers were found then. Only around them are tight bounds worth more facts. */
void swl_sampler_note_markers(struct swl_sampler *sampler, struct swl_host_time seen);

/*
 * What it has kept since the last time, the best of the unfinished period included. The facts last
 * until the next offer. False when memory is out.
 */
bool swl_sampler_take(struct swl_sampler *sampler, const struct swl_fact **facts, size_t *count);

/* Takes them, and writes them. */
int swl_sampler_write(struct swl_sampler *sampler, struct swl_writer *writer,
                      struct swl_error *error);

/* Writes the latest facts again, so that a new part of a capture can be placed alone. */
int swl_sampler_restate(struct swl_sampler *sampler, struct swl_writer *writer,
                        struct swl_error *error);

void swl_sampler_close(struct swl_sampler *sampler);

#endif
