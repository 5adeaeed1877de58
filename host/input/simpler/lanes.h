/* Gives each of simpler's rows a lane and a name, and writes them as markers. */
#ifndef SWL_INPUT_SIMPLER_LANES_H
#define SWL_INPUT_SIMPLER_LANES_H

#include "capture/writer.h"
#include "input/simpler/simpler.h"

/* The names that every imported capture starts with. */
enum swl_simpler_name {
    SWL_SIMPLER_NAME_RECEIVED,
    SWL_SIMPLER_NAME_PROCESSED,
    SWL_SIMPLER_NAME_CORE,
    SWL_SIMPLER_NAME_LINK,
    SWL_SIMPLER_NAME_SUBMIT,
};

/* simpler_lanes.c. Also writes the lanes' and the names' records. */
int swl_simpler_lay_out(struct swl_simpler *capture, struct swl_writer *writer,
                        uint32_t *lane_count, struct swl_error *error);

/* simpler_markers.c */
int swl_simpler_write_markers(struct swl_simpler *capture, uint32_t lane_count,
                              struct swl_writer *writer, uint64_t *markers,
                              struct swl_error *error);

#endif
