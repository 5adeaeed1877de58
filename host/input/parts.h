/* Gathers capture files into captures: the parts that --keep left become one. */
#ifndef SWL_INPUT_PARTS_H
#define SWL_INPUT_PARTS_H

#include "base/map.h"
#include "input/input.h"

/* Zeroed but for `inputs`, it is empty. */
struct swl_gathering {
    struct swl_inputs *inputs;
    struct swl_map homes;                    /* the newest part's path to the capture's index */
    SWL_ARRAY(struct swl_gathered) gathered; /* by that index */
    SWL_ARRAY(int) held;
};

/* Takes over `fd`. `once` says that the file cannot be opened a second time. */
int swl_gather_part(struct swl_gathering *gathering, int fd, const char *path, bool once,
                    struct swl_error *error);

/* Adds the older parts of `path`, found by listing its folder. Fails only for want of memory. */
int swl_gather_older(struct swl_gathering *gathering, const char *path, struct swl_error *error);

/* Whether a part of the capture whose newest part is `path` has been added. */
bool swl_gathered_any(const struct swl_gathering *gathering, const char *path);

/* Adds the older parts of each newest one, and puts them in order. */
int swl_gather_finish(struct swl_gathering *gathering, struct swl_error *error);

/* Closes the descriptors that the parts borrow. */
void swl_gathering_free(struct swl_gathering *gathering);

#endif
