/* Makes the NVTX calls of a job mark host spans. */
#ifndef SWL_RUNNER_NVTX_H
#define SWL_RUNNER_NVTX_H

#include "base/error.h"

/* Names our injection library in the environment, which the job inherits. */
int runner_inject_nvtx(const struct swl_warner *warner, struct swl_error *error);

#endif
