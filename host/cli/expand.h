/* The % forms of a file's or a device's name. */
#ifndef SWL_CLI_EXPAND_H
#define SWL_CLI_EXPAND_H

#include <stdint.h>

/* A new string, or a usage error that names `option`. A rank of -1 is absent. */
char *cli_expand(const char *option, const char *pattern, int32_t rank, int32_t local_rank);

#endif
