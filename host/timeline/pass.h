/* One reading of one rank's marker chunks. */
#ifndef SWL_TIMELINE_PASS_H
#define SWL_TIMELINE_PASS_H

#include "timeline/model.h"

struct swl_pass {
    struct swl_model *model;
    size_t rank_index;
    const struct swl_visitor *visitor;
    struct swl_error *error;
    bool unfiltered; /* the selection does not apply */
    bool hosts_only; /* of the lanes, only a host's threads */
    bool reports;    /* it shows progress, and tells of what is odd */
    bool for_halves; /* it delivers halves of shared spans too, and reads every chunk for them */
    size_t tracks_before, tracks_after; /* so many of the rank's are left to other passes */
    uint64_t earlier_bytes;
    /* If set, it sees every link, with the visitor's context, and chunks with none are skipped. */
    int (*link)(void *context, const struct swl_sample *at, const struct swl_entry *link,
                uint32_t launch);
    /* If set, it sees each batch before the visitor does. */
    void (*annotate)(const void *notes, struct swl_batch *batch);
    const void *notes;
};

int swl_pass_run(struct swl_pass *pass);

/* Fails if --by has made too many labels. */
int swl_check_variants(const struct swl_model *model, struct swl_error *error);

/* Gives a batch to the pass's visitor. */
int swl_pass_deliver(const struct swl_pass *pass, struct swl_batch *batch);

#endif
