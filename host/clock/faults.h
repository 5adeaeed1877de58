/* What is plainly wrong with a counter, from its raw facts and before any solving. */
#ifndef SWL_CLOCK_FAULTS_H
#define SWL_CLOCK_FAULTS_H

#include "clock/time.h"

#include <stddef.h>

struct swl_counter_faults {
    bool stands_still; /* every fact has one reading, though time passed */
    bool counts_down;
    bool foreign_register; /* the host's `direct` readings are not of the lanes' counter */
};

/* The facts come roughly in the order of time. False when memory is out. */
bool swl_faults_find(const struct swl_counter_info *counter, const struct swl_fact *facts,
                     size_t count, struct swl_counter_faults *faults);

#endif
