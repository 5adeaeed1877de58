/* Tries many seeds on all cores, and goes on after one that fails or crashes. */
#ifndef SWL_TESTS_SCRIPT_SWEEP_H
#define SWL_TESTS_SCRIPT_SWEEP_H

/* `check` ends its process on a failure. Lists the seeds that failed, and returns how many did. */
unsigned sweep(void (*check)(unsigned seed), unsigned first, unsigned count);

#endif
