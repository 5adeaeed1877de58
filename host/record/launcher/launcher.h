/* Which rank of which run this process is, as its launcher's variables tell. */
#ifndef SWL_RECORD_LAUNCHER_LAUNCHER_H
#define SWL_RECORD_LAUNCHER_LAUNCHER_H

#include "base/error.h"
#include "capture/meta.h"

struct swl_launch {
    int32_t rank, local_rank, world_size; /* -1 = absent */
    const char *rank_source;              /* the variable; NULL without a rank */
    char run_id[256];                     /* empty = absent */
    /* Under torchrun: see struct swl_capture_meta. */
    char agent[20];
    uint32_t attempt, node, node_count;
};

/* A launcher whose variables make no sense is passed over with a warning. */
void swl_launch_read(struct swl_launch *launch, const struct swl_warner *warner);

/*
 * Fills what the user left absent in `meta` from `launch`, which must outlive it. Fails if the rank
 * then lies outside the world.
 */
int swl_launch_complete(const struct swl_launch *launch, struct swl_capture_meta *meta,
                        struct swl_error *error);

#endif
