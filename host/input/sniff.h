/* Tells by its content what a file is. */
#ifndef SWL_INPUT_SNIFF_H
#define SWL_INPUT_SNIFF_H

#include "base/error.h"

#include <stdbool.h>

enum swl_form {
    SWL_FORM_FOREIGN,
    SWL_FORM_CAPTURE,
    SWL_FORM_JSON,
    SWL_FORM_SIMPLER,
    SWL_FORM_CHROME,
    SWL_FORM_SUMMARY, /* of use to `diff` alone; `why` says so */
};

/* For a foreign file, `why` says what it seems to be. Only a capture is found without
 * `may_be_json`. */
enum swl_form swl_sniff(int fd, const char *path, bool may_be_json, struct swl_error *why);

/* Likewise by its path. What is no regular file is left unread, and counts as foreign. */
enum swl_form swl_form_of(const char *path);

#endif
