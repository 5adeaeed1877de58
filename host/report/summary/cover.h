/*
 * How much time a set of stretches covers, whatever order they come in. They are kept as sorted
 * runs, in a temporary file once there are many, and merged at the end.
 */
#ifndef SWL_REPORT_SUMMARY_COVER_H
#define SWL_REPORT_SUMMARY_COVER_H

#include "base/array.h"
#include "base/hot.h"

#include <pthread.h>
#include <stdint.h>

struct swl_stretch_ns {
    int64_t begin_ns, end_ns;
};

/* Holds the runs of any number of covers, of any threads. Zeroed, it is empty. */
struct swl_cover_store {
    pthread_mutex_t lock;
    SWL_ARRAY(struct swl_stretch_ns) recent; /* those that follow the file's */
    uint64_t filed;
    int fd;
    bool has_file;
    _Atomic bool failed;
};

struct swl_cover_run {
    uint64_t first; /* in the store */
    uint32_t count;
    int64_t begin_ns, end_ns;
};

/* Zeroed, it is empty. */
struct swl_cover {
    SWL_ARRAY(struct swl_stretch_ns) open; /* the run that is growing */
    int64_t until_ns;                      /* the end of its last stretch */
    bool unsorted;
    bool goes_on; /* it is the rest of a long one */
    SWL_ARRAY(struct swl_cover_run) runs;
};

void swl_cover_add_slowly(struct swl_cover *cover, struct swl_cover_store *store,
                          struct swl_stretch_ns stretch);

static inline void swl_cover_add(struct swl_cover *cover, struct swl_cover_store *store,
                                 struct swl_stretch_ns stretch)
{
    if (SWL_RARELY(cover->open.count == cover->open.capacity ||
                   stretch.begin_ns <= cover->until_ns)) {
        swl_cover_add_slowly(cover, store, stretch);
        return;
    }
    cover->open.items[cover->open.count++] = stretch;
    cover->until_ns = stretch.end_ns;
}

/* Puts the run that is growing into the store. */
void swl_cover_close_run(struct swl_cover *cover, struct swl_cover_store *store);

void swl_cover_merge(struct swl_cover *into, struct swl_cover *from, struct swl_cover_store *store);

/* Once no thread adds any more. -1 if the store has failed, for want of memory or of a temporary
 * file. */
int64_t swl_cover_ns(struct swl_cover *cover, struct swl_cover_store *store);

void swl_cover_free(struct swl_cover *cover);
void swl_cover_store_free(struct swl_cover_store *store);

#endif
