/* The text of each of simpler's files, in its dialect C. */
#ifndef SWL_EXPORT_SIMPLER_FILES_H
#define SWL_EXPORT_SIMPLER_FILES_H

#include "base/output.h"
#include "export/simpler/tables.h"

struct swl_simpler_source {
    const struct swl_block *block; /* it has rows of cores, and its tables were filled */
    struct swl_block_tables *tables;
    int64_t monotonic_offset_ns; /* from the axis to the clock of its host times */
    unsigned pid, invocation;
    struct swl_error *error;
};

/* Fails if the tables cannot be read. */
typedef int swl_simpler_file_fn(const struct swl_simpler_source *source, struct swl_output *output);

swl_simpler_file_fn swl_simpler_records, swl_simpler_dependencies, swl_simpler_name_map;

/* One block's lines, for which its tables are not needed. */
void swl_simpler_host_log(const struct swl_simpler_source *source, struct swl_output *output);

#endif
