#include "timeline/shares.h"

#include "base/crew.h"
#include "timeline/aside.h"

#include <stdlib.h>

/* The division follows from the captures alone, so that every machine adds up in one order. */
#define WANTED_SHARES 64
#define LEAST_SHARE_BYTES (256u << 10)
/* Each share hops over all of its rank's chunks, and a hop costs as much as reading some bytes. */
#define CHUNK_BYTES_PER_SHARE 4000
/* Whoever joins what a rank's lanes say holds tens of MiB, so only so many do it at once. */
#define MOST_RANKS_HELD 8

struct walk {
    struct swl_model *model, blank;
    const struct swl_sharer *sharer;
    int (*read)(struct swl_pass *pass);
    struct swl_error *error;
    struct swl_crew crew;
    pthread_t caller;
    _Atomic uint64_t done_bytes;
    bool out_of_memory;
};

struct share {
    struct swl_chore chore;
    struct walk *walk;
    struct swl_model model;
    struct swl_visitor visitor;
    struct swl_pass pass;
    struct swl_error error;
    double weight; /* of its rank's bytes */
    uint64_t done_bytes;
    bool ends_rank;
    int status;
};

static void note_progress(void *context, uint64_t hopped_bytes, uint64_t total_bytes)
{
    struct share *share = context;
    struct walk *walk = share->walk;
    uint64_t done_bytes = (uint64_t)((double)hopped_bytes * share->weight);
    if (done_bytes < share->done_bytes + LEAST_SHARE_BYTES)
        return;
    walk->done_bytes += done_bytes - share->done_bytes;
    uint64_t all_bytes = walk->done_bytes;
    share->done_bytes = done_bytes;
    if (pthread_equal(pthread_self(), walk->caller))
        swl_model_progress(walk->model, SWL_MIN(all_bytes, total_bytes));
}

static void run(struct swl_chore *chore)
{
    struct share *share = (struct share *)chore;
    const struct swl_sharer *sharer = share->walk->sharer;
    swl_aside_start(&share->model, &share->walk->blank);
    share->model.options.progress = note_progress;
    share->model.options.progress_context = share;
    if (sharer->start)
        share->status = sharer->start(sharer->context, &share->visitor, &share->error);
    if (share->status == 0)
        share->status = share->walk->read(&share->pass);
    if (share->status == 0 && share->visitor.rank_done)
        share->status = share->visitor.rank_done(share->visitor.context, share->pass.rank_index);
}

static int finish(struct swl_chore *chore, int status)
{
    struct share *share = (struct share *)chore;
    struct walk *walk = share->walk;
    const struct swl_sharer *sharer = walk->sharer;
    if (status == 0 && (status = share->status) < 0)
        *walk->error = share->error;
    if (status == 0 && (status = swl_aside_join(walk->model, &share->model, walk->error)) == 0)
        status = swl_check_variants(walk->model, walk->error);
    if (share->visitor.context)
        status = sharer->join(sharer->context, share->visitor.context, status);
    if (status == 0 && share->ends_rank && sharer->rank_done)
        status = sharer->rank_done(sharer->context, share->pass.rank_index);
    swl_aside_free(&share->model);
    free(share);
    return status;
}

static int add_share(struct walk *walk, size_t rank_index, size_t first_track, size_t end_track,
                     double weight)
{
    const struct swl_rank_source *source = &walk->blank.sources.items[rank_index];
    struct share *share = calloc(1, sizeof *share);
    walk->out_of_memory = !share;
    if (!share)
        return SWL_ERROR_MEMORY;
    share->chore = (struct swl_chore){ run, .finish = finish };
    share->walk = walk;
    share->weight = weight;
    share->ends_rank = end_track == source->track_count;
    share->pass = (struct swl_pass){ &share->model,
                                     rank_index,
                                     &share->visitor,
                                     &share->error,
                                     .reports = true,
                                     .tracks_before = first_track,
                                     .tracks_after = source->track_count - end_track };
    return swl_crew_add(&walk->crew, &share->chore);
}

static uint64_t bytes_to_read(const struct swl_model *model, size_t track)
{
    return model->tracks[track].lane->selected ? model->trails[track].survey.bytes : 0;
}

/* Shared spans and links are joined across a whole rank. */
static bool holds_rank(const struct walk *walk, const struct swl_rank_source *source)
{
    return source->has_shared || walk->sharer->whole_ranks;
}

static size_t count_threads(const struct walk *walk)
{
    size_t cores = swl_core_count(), held = 0;
    for (size_t i = 0; i < walk->blank.shown.rank_count; i++)
        held += holds_rank(walk, &walk->blank.sources.items[i]);
    return held > MOST_RANKS_HELD ? SWL_MIN(cores, MOST_RANKS_HELD) : cores;
}

static uint64_t count_shares(const struct walk *walk, const struct swl_rank_source *source,
                             uint64_t bytes)
{
    const struct swl_model *model = &walk->blank;
    uint64_t chunks = 1;
    if (holds_rank(walk, source) || model->options.tail_only)
        return 1;
    for (size_t i = 0; i < source->track_count; i++)
        chunks += model->trails[source->first_track + i].survey.chunks;
    uint64_t wanted = bytes / SWL_MAX(model->total_bytes / WANTED_SHARES, LEAST_SHARE_BYTES);
    return SWL_MAX(SWL_MIN(wanted, bytes / chunks / CHUNK_BYTES_PER_SHARE), 1);
}

/* A share ends with the lane that brings it nearest to its due. */
static int divide_rank(struct walk *walk, size_t rank_index)
{
    const struct swl_model *model = &walk->blank;
    const struct swl_rank_source *source = &model->sources.items[rank_index];
    uint64_t all_bytes = 1, own_bytes = 0;
    for (size_t i = 0; i < source->track_count; i++)
        all_bytes += bytes_to_read(model, source->first_track + i);
    uint64_t shares = count_shares(walk, source, all_bytes), left_bytes = all_bytes;
    size_t first = 0;
    for (size_t i = 0; shares > 1 && i < source->track_count; i++) {
        const struct swl_track *track = &model->tracks[source->first_track + i];
        uint64_t bytes = bytes_to_read(model, track->index);
        if (own_bytes && track == track->lane->tracks &&
            own_bytes + bytes / 2 > left_bytes / shares) {
            int rc = add_share(walk, rank_index, first, i, (double)own_bytes / (double)all_bytes);
            if (rc < 0)
                return rc;
            left_bytes -= own_bytes;
            own_bytes = 0;
            first = i;
            shares--;
        }
        own_bytes += bytes;
    }
    return add_share(walk, rank_index, first, source->track_count,
                     (double)left_bytes / (double)all_bytes);
}

int swl_shares_walk(struct swl_model *model, const struct swl_sharer *sharer,
                    int (*read)(struct swl_pass *pass), struct swl_error *error)
{
    struct walk walk = { model, .sharer = sharer, read, error, .caller = pthread_self() };
    swl_aside_prepare(&walk.blank, model);
    swl_crew_start(&walk.crew, count_threads(&walk));
    for (size_t i = 0; i < walk.blank.shown.rank_count && divide_rank(&walk, i) == 0;)
        i++;
    int rc = swl_crew_stop(&walk.crew);
    return rc == 0 && walk.out_of_memory ? swl_fail_memory(error) : rc;
}
