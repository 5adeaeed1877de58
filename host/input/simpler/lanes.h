/* Gives each of simpler's rows a lane and a name, and writes them as markers. */
#ifndef SWL_INPUT_SIMPLER_LANES_H
#define SWL_INPUT_SIMPLER_LANES_H

#include "input/simpler/simpler.h"
#include "spans/stream.h"

/* The names that every imported capture starts with. */
enum swl_simpler_name {
    SWL_SIMPLER_NAME_RECEIVED,
    SWL_SIMPLER_NAME_PROCESSED,
    SWL_SIMPLER_NAME_CORE,
    SWL_SIMPLER_NAME_LINK,
    SWL_SIMPLER_NAME_SUBMIT,
};

/* What the launches of one rank share. Zeroed, it has no lanes. */
struct swl_simpler_lanes {
    uint32_t cores, schedulers, orchestrators, count;
    struct swl_stream *streams;
    uint64_t markers;
};

/* Makes room for the capture's lanes. All are counted before any is laid out. */
void swl_simpler_count_lanes(const struct swl_simpler *capture, struct swl_simpler_lanes *lanes);

/* Also writes the lanes' and the names' records. */
int swl_simpler_lay_out(struct swl_simpler *capture, const struct swl_simpler_lanes *lanes,
                        struct swl_writer *writer, struct swl_error *error);

/* markers.c */
int swl_simpler_write_markers(struct swl_simpler *capture, struct swl_simpler_lanes *lanes,
                              struct swl_writer *writer, struct swl_error *error);

#endif
