/* The JSON files that read as captures. Each converter adds what it makes to the spool. */
#ifndef SWL_INPUT_FORMS_H
#define SWL_INPUT_FORMS_H

#include "input/spool.h"

int swl_import_json_form(int fd, const char *path, struct swl_spool *spool,
                         struct swl_error *error);

struct swl_named_file {
    int fd; /* -1 if it is still to be opened */
    const char *path;
};

/* The files are the launches of one rank. Also reads the side files that lie beside each. */
int swl_import_simpler(const struct swl_named_file *files, size_t count, struct swl_spool *spool,
                       struct swl_error *error);

/* In a folder, a trace that Swimlane exported is passed over, and nothing is added. */
int swl_import_chrome(int fd, const char *path, bool in_folder, struct swl_spool *spool,
                      struct swl_error *error);

#endif
