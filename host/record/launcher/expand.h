/* The % forms in the names of captures and devices. */
#ifndef SWL_RECORD_LAUNCHER_EXPAND_H
#define SWL_RECORD_LAUNCHER_EXPAND_H

#include "base/error.h"

#include <stdint.h>

/* A rank of -1 is unknown. The caller frees `*out`, also after a failure. */
int swl_expand(const char *pattern, int32_t rank, int32_t local_rank, char **out,
               struct swl_error *error);

/*
 * Makes the folders above `path` if `pattern` gave it to each rank: no one of those could do that
 * before the others. A failure shows when the file is created.
 */
void swl_make_ranks_folders(const char *pattern, const char *path);

#endif
