/* Which of this process's ancestors set an environment variable. */
#ifndef SWL_RECORD_LAUNCHER_ANCESTRY_H
#define SWL_RECORD_LAUNCHER_ANCESTRY_H

#include <stdint.h>

struct swl_ancestor {
    unsigned generation;  /* 0 = the parent */
    int pid;              /* 0 = outside this PID namespace */
    uint64_t start_ticks; /* tells it from a later process of that id */
};

/* The nearest that did not start with the variable as it is now, or cannot be examined. */
struct swl_ancestor swl_ancestor_who_set(const char *variable);

#endif
