/* Gives up root's privileges, for `record --user`. */
#ifndef SWL_RUNNER_USER_H
#define SWL_RUNNER_USER_H

#include "base/error.h"

/* Takes that user's ids, groups, name and home for good. `user` is a name or a number. */
int runner_become_user(const char *user, struct swl_error *error);

#endif
