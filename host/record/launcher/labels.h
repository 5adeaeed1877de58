/* The user's labels, which travel in a capture's metadata. */
#ifndef SWL_RECORD_LAUNCHER_LABELS_H
#define SWL_RECORD_LAUNCHER_LABELS_H

#include "base/error.h"

#include <jansson.h>

/* Adds "KEY=VALUE" to `*labels`, which starts as NULL and is the caller's to release. */
int swl_labels_add(json_t **labels, const char *text, struct swl_error *error);

#endif
