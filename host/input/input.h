/* Finds the captures that INPUT arguments name, and makes every form read as an ordinary one. */
#ifndef SWL_INPUT_INPUT_H
#define SWL_INPUT_INPUT_H

#include "base/array.h"
#include "base/error.h"
#include "capture/part.h"

struct swl_input {
    char *path;                       /* for messages */
    SWL_ARRAY(struct swl_part) parts; /* oldest first; none if it is unreadable */
    struct swl_error *failure;        /* why it is unreadable, its path included; else NULL */
};

/* Read-only to its users. However many captures there are, it holds few descriptors. */
struct swl_inputs {
    SWL_ARRAY(struct swl_input) captures; /* in the order given; a folder's by name */
};

/*
 * Each path is a capture, its JSON form, another tool's capture, or a folder of those. A path that
 * is missing or unreadable, or a folder without any, is listed with its failure: this call fails
 * only when memory is out. A capture that is named twice is listed twice.
 */
int swl_inputs_open(const char *const *paths, size_t path_count, struct swl_inputs **out,
                    struct swl_error *error);

/* The parts are of no use after this. */
void swl_inputs_close(struct swl_inputs *inputs);

#endif
