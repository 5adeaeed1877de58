/* The JSON files that read as captures. Each converter adds what it makes to the spool. */
#ifndef SWL_INPUT_FORMS_H
#define SWL_INPUT_FORMS_H

#include "input/spool.h"

int swl_import_json_form(int fd, const char *path, struct swl_spool *spool,
                         struct swl_error *error);

/* Also reads the side files that lie beside `path`. */
int swl_import_simpler(int fd, const char *path, struct swl_spool *spool, struct swl_error *error);

#endif
