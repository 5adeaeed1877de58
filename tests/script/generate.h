/* Seeded random programs: scripts with every kind of marker, and the faults that devices have. */
#ifndef SWL_TESTS_SCRIPT_GENERATE_H
#define SWL_TESTS_SCRIPT_GENERATE_H

#include "script.h"

#define PROGRAM_LANES 4
#define PROGRAM_NAMES 5

struct program {
    struct script script;
    unsigned seed;
    bool sleepy; /* the runner may miss a wrap of the counter */
};

/* The caller frees the script's steps. */
struct program program_generate(unsigned seed);

/* A short one without faults, in a dozen chunks of like size. */
struct program program_generate_plain(void);

/* Goes on with the latest program's random numbers. */
uint64_t below(uint64_t limit);

#endif
