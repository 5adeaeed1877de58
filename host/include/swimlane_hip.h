/* Adds a HIP GPU to a recorder, with swl_hip_add(): see swimlane_gpu.h. */
#ifndef SWIMLANE_HIP_H
#define SWIMLANE_HIP_H

#include "swimlane_cuda.h"

/* hipcc hands an NVIDIA GPU's code to nvcc. */
#ifndef __HIP__
#define swl_hip_add swl_cuda_add
#endif

#endif
