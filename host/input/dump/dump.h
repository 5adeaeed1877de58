/* Turns a raw memory dump or an ELF core into a capture, in which each region is a device. */
#ifndef SWL_INPUT_DUMP_DUMP_H
#define SWL_INPUT_DUMP_DUMP_H

#include "input/spool.h"

/* `error` says what else the file seems to be, and stays so unless there is more to say. */
int swl_import_dump(int fd, const char *path, struct swl_spool *spool, struct swl_error *error);

#endif
