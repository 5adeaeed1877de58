/* The public API's structs of options, which start with their own size. */
#ifndef SWL_BASE_SIZED_H
#define SWL_BASE_SIZED_H

#include "base/error.h"

#include <stddef.h>

/*
 * Reads a struct from a caller built against this release, or a later one that appended fields.
 * Once a field is appended here, the first release's size must still pass.
 */
int swl_copy_sized(void *to, size_t known, const void *from, const char *type,
                   struct swl_error *error);

#endif
