/* Reads chosen members of a JSON file whole, and passes over the rest. */
#ifndef SWL_JSON_MEMBERS_H
#define SWL_JSON_MEMBERS_H

#include "base/error.h"

#include <jansson.h>

/* `values` and `lists` name members, and end with NULL. A list may be of any length. */
int swl_json_load_members(const char *path, const char *const *values, const char *const *lists,
                          json_t **out, struct swl_error *error);

#endif
