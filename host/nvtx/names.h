/* Turns NVTX's domains, categories and messages into the names of host spans. */
#ifndef SWL_NVTX_NAMES_H
#define SWL_NVTX_NAMES_H

#include "nvtx/interface.h"
#include "swimlane_host.h"

#define NVTX_MOST_ARGUMENTS 3

/* An event as the markers need it. */
struct nvtx_mark {
    swl_name name;
    size_t argument_count;
    struct {
        swl_name name;
        int64_t value;
    } arguments[NVTX_MOST_ARGUMENTS];
};

/* A domain's handle, like a registered string's, is its text as nvtx_keep() gave it. NULL is fine.
 */
void nvtx_describe(const char *domain, const struct nvtx_event *event, struct nvtx_mark *mark);

/* UTF-8 that lasts as long as the process, at one address for equal texts. */
const char *nvtx_keep(enum nvtx_text_kind kind, const void *text);

void nvtx_name_category(const char *domain, uint32_t category, const char *kept_name);

/* Any thread may name any other. The second call gives the caller's new name once, else NULL. */
void nvtx_name_thread(uint32_t thread_id, const char *kept_name);
const char *nvtx_new_thread_name(void);

/* Makes the above safe across fork(). */
void nvtx_names_start(void);

#endif
