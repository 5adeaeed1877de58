/* NVTX's marks and ranges as host spans. */
#ifndef SWL_NVTX_RANGES_H
#define SWL_NVTX_RANGES_H

#include "nvtx/interface.h"

void nvtx_mark(const char *domain, const struct nvtx_event *event);

/* Each returns the range's depth in its domain, from 0, or -1. */
int nvtx_push(const char *domain, const struct nvtx_event *event);
int nvtx_pop(const char *domain);

/* Any thread may end what one has started. */
uint64_t nvtx_start(const char *domain, const struct nvtx_event *event);
void nvtx_end(const char *domain, uint64_t id);

/* Gives the caller's lane its new name, if there is one and no range is in the way. */
void nvtx_follow_thread_name(void);

void nvtx_ranges_start(void);

#endif
