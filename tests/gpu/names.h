/* What the kernels of kernels.h and their hosts share. */
#ifndef TESTS_GPU_NAMES_H
#define TESTS_GPU_NAMES_H

#include "swl_gpu.h"

#define NAMES(CATEGORY, NAME)       \
    CATEGORY(COMPUTE, "compute")    \
    CATEGORY(MEMORY, "memory")      \
    NAME(TILE, COMPUTE, "tile")     \
    NAME(LOAD, MEMORY, "load")      \
    NAME(MMA, COMPUTE, "mma")       \
    NAME(ITEM, COMPUTE, "item")     \
    NAME(FOLLOW, COMPUTE, "follow") \
    NAME(STEPS, COMPUTE, "steps")   \
    NAME(LONG_ONE, COMPUTE, "long one")
SWL_NAMES(names, NAMES);

#define TILE_SIDE 16
#define FIRST_ITEM ((swl_gpu_word)1 << 60) /* so that all of a task id's bits matter */
#define LONG_STEPS 150
#define TASKS_APART 1000

struct outcome {
    unsigned block, warp, steps;
};

#endif
