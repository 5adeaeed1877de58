/* Which of the inputs make up the run, in what order, and which ranks it lacks. */
#include "base/crew.h"
#include "base/text_map.h"
#include "timeline/attempts.h"
#include "timeline/doubts/findings.h"
#include "timeline/survey.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_RANGES_NAMED 16

static void release(struct swl_rank_source *source)
{
    swl_catalog_close(source->catalog);
    free(source->surveys.items);
    *source = (struct swl_rank_source){ .left_out = true };
}

static uint64_t bytes_of(const struct swl_input *input)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < input->parts.count; i++)
        bytes += input->parts.items[i].bytes;
    return bytes;
}

struct opening {
    struct swl_chore chore;
    struct swl_model *model;
    struct swl_rank_source source;
    struct swl_error error; /* its code is 0 if the file was read */
};

static void read_input(struct swl_chore *chore)
{
    struct opening *opening = (struct opening *)chore;
    const struct swl_input *input = opening->source.input;
    if (input->failure)
        opening->error = *input->failure;
    else if (swl_source_survey(&opening->source, opening->model->options.tail_only,
                               &opening->error) >= 0)
        opening->error.code = 0;
}

static int keep_input(struct swl_chore *chore, int status)
{
    struct opening *opening = (struct opening *)chore;
    if (status == 0 && opening->error.code == 0) {
        if (swl_array_append(&opening->model->sources, opening->source))
            return 0;
        opening->error.code = SWL_ERROR_MEMORY;
    }
    release(&opening->source);
    if (status < 0 || opening->error.code == SWL_ERROR_MEMORY)
        return SWL_ERROR_MEMORY;
    swl_find(opening->model, SWL_FINDING_UNREADABLE, "%s", opening->error.message);
    return 0;
}

/* One bad file among many is a finding; with none good, the first one's failure is the result. */
static int read_inputs(struct swl_model *model, struct swl_error *error)
{
    const struct swl_input *inputs = model->inputs->captures.items;
    size_t count = model->inputs->captures.count;
    struct opening *openings = calloc(count + 1, sizeof *openings);
    struct swl_crew crew;
    uint64_t done_bytes = 0;
    if (!openings)
        return swl_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        model->total_bytes += bytes_of(&inputs[i]);
    swl_crew_start(&crew, swl_core_count());
    for (size_t i = 0; i < count; done_bytes += bytes_of(&inputs[i++])) {
        swl_model_progress(model, done_bytes);
        openings[i] =
            (struct opening){ { read_input, .finish = keep_input },
                              model,
                              .source = { .input = &inputs[i], .bytes = bytes_of(&inputs[i]) } };
        swl_crew_add(&crew, &openings[i].chore);
    }
    int rc = swl_crew_stop(&crew) < 0 ? swl_fail_memory(error) : 0;
    if (rc == 0 && !model->sources.count) {
        *error = count ? openings->error
                       : (struct swl_error){ SWL_ERROR_ARGUMENT, "no capture was named" };
        rc = error->code;
    }
    free(openings);
    return rc;
}

/* Deals with a file that does not belong, which `error` describes. */
static int reject(struct swl_model *model, struct swl_rank_source *source, struct swl_error *error)
{
    if (!model->options.tolerant && !model->options.keep_strangers)
        return error->code;
    source->left_out = true;
    swl_find(model, SWL_FINDING_FOREIGN, "%s", error->message);
    return 0;
}

static const struct swl_capture_meta *meta_of(const struct swl_rank_source *source)
{
    return &source->catalog->meta;
}

static bool is_newer(const struct swl_rank_source *source, const struct swl_rank_source *other)
{
    return source->catalog->first_clocks.wall_ns > other->catalog->first_clocks.wall_ns;
}

static int reject_copies(struct swl_model *model, struct swl_map *seen, struct swl_error *error)
{
    for (uint32_t i = 0; i < model->sources.count; i++) {
        struct swl_rank_source *source = &model->sources.items[i];
        const char *id = meta_of(source)->id;
        uint32_t first = id ? swl_map_get_text(seen, id, 0) : SWL_MAP_NONE;
        if (first == SWL_MAP_NONE) {
            if (id && !swl_map_put_text(seen, id, 0, i))
                return swl_fail_memory(error);
            continue;
        }
        swl_error_set(error, SWL_ERROR_REFUSED, "%s is the same capture as %s; name it once",
                      source->input->path, model->sources.items[first].input->path);
        if (reject(model, source, error) < 0)
            return error->code;
    }
    return 0;
}

/* Of the run that most files belong to, or else of the newest. NULL when memory is out. */
static const struct swl_rank_source *elect(const struct swl_model *model, struct swl_map *votes)
{
    const struct swl_rank_source *best = model->sources.items;
    uint64_t best_score = 0;
    for (size_t i = 0; i < model->sources.count; i++) {
        const struct swl_rank_source *source = &model->sources.items[i];
        const struct swl_capture_meta *meta = meta_of(source);
        const char *run = meta->run_id ? meta->run_id : "";
        uint32_t count = swl_map_get_text(votes, run, (uint64_t)meta->world_size);
        count = (count == SWL_MAP_NONE ? 0 : count) + !source->left_out;
        if (!swl_map_put_text(votes, run, (uint64_t)meta->world_size, count))
            return NULL;
        /* A file that says nothing of its run matches any, so it cannot stand for one. */
        uint64_t score = (uint64_t)(2 * !!meta->run_id + (meta->world_size >= 0)) << 32 | count;
        if (score > best_score || (score == best_score && is_newer(source, best))) {
            best = source;
            best_score = score;
        }
    }
    return best;
}

static int check_run(const struct swl_rank_source *source, const struct swl_rank_source *elected,
                     struct swl_error *error)
{
    const struct swl_capture_meta *own = meta_of(source), *run = meta_of(elected);
    if (own->stated_times != run->stated_times)
        return 0;
    if (own->run_id && run->run_id && strcmp(own->run_id, run->run_id) != 0)
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s is from another run ('%s') than %s ('%s'); leave it out, and give "
                        "each run a folder of its own",
                        source->input->path, own->run_id, elected->input->path, run->run_id);
    if (own->world_size >= 0 && run->world_size >= 0 && own->world_size != run->world_size)
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s is from another run (of %" PRId32 " ranks) than %s (of %" PRId32
                        "); leave it out, and give each run a folder of its own",
                        source->input->path, own->world_size, elected->input->path,
                        run->world_size);
    return 0;
}

static int reject_other_runs(struct swl_model *model, struct swl_map *votes,
                             struct swl_error *error)
{
    const struct swl_rank_source *elected = elect(model, votes);
    if (!elected)
        return swl_fail_memory(error);
    for (size_t i = 0; i < model->sources.count; i++) {
        struct swl_rank_source *source = &model->sources.items[i];
        if (!source->left_out && check_run(source, elected, error) < 0 &&
            reject(model, source, error) < 0)
            return error->code;
    }
    return 0;
}

static int reject_if_apart(struct swl_model *model, struct swl_rank_source *older,
                           const struct swl_rank_source *newer, struct swl_error *error)
{
    if (older->left_out || !swl_attempts_ran_apart(older->catalog, newer->catalog))
        return 0;
    swl_error_set(error, SWL_ERROR_REFUSED,
                  "%s is from another run of torchrun than %s, and older; leave it out, and give "
                  "each run a folder of its own",
                  older->input->path, newer->input->path);
    return reject(model, older, error);
}

/* Each capture is held against the newest of its node, and the newest of all. */
static int reject_unnamed_runs(struct swl_model *model, struct swl_map *newest_on,
                               struct swl_error *error)
{
    struct swl_rank_source *sources = model->sources.items, *newest = sources;
    int rc = 0;
    for (uint32_t i = 0; i < model->sources.count; i++) {
        uint32_t node = meta_of(&sources[i])->node, other = swl_map_get(newest_on, node, 0);
        if ((other == SWL_MAP_NONE || is_newer(&sources[i], &sources[other])) &&
            !swl_map_put(newest_on, node, 0, i))
            return swl_fail_memory(error);
        newest = is_newer(&sources[i], newest) ? &sources[i] : newest;
    }
    for (struct swl_rank_source *one = sources; rc == 0 && one < sources + model->sources.count;
         one++)
        if ((rc = reject_if_apart(
                 model, one, &sources[swl_map_get(newest_on, meta_of(one)->node, 0)], error)) == 0)
            rc = reject_if_apart(model, one, newest, error);
    return rc;
}

static int reject_repeats(struct swl_model *model, struct swl_map *holders, struct swl_error *error)
{
    struct swl_rank_source *sources = model->sources.items;
    for (uint32_t i = 0; i < model->sources.count; i++) {
        int32_t rank = meta_of(&sources[i])->rank;
        if (rank < 0 || sources[i].left_out)
            continue;
        /* Another tool's trace of a rank goes beside its capture. */
        bool stated = meta_of(&sources[i])->stated_times;
        uint32_t other = swl_map_get(holders, (uint64_t)rank, stated), newer = i;
        if (other != SWL_MAP_NONE) {
            newer = is_newer(&sources[i], &sources[other]) ? i : other;
            struct swl_rank_source *older = &sources[newer == i ? other : i];
            swl_error_set(error, SWL_ERROR_REFUSED,
                          "%s and %s are both rank %" PRId32
                          "; leave out the first, which is older, or record with --rank",
                          older->input->path, sources[newer].input->path, rank);
            if (reject(model, older, error) < 0)
                return error->code;
        }
        if (!swl_map_put(holders, (uint64_t)rank, stated, newer))
            return swl_fail_memory(error);
    }
    return 0;
}

/* As unsigned, a capture without a rank comes last. */
static int compare_sources(const void *left, const void *right)
{
    const struct swl_rank_source *a = left, *b = right;
    uint32_t a_rank = (uint32_t)meta_of(a)->rank, b_rank = (uint32_t)meta_of(b)->rank;
    if (a_rank != b_rank)
        return a_rank < b_rank ? -1 : 1;
    return (a->input > b->input) - (a->input < b->input);
}

static bool add_missing(struct swl_model *model, int32_t from, int32_t below)
{
    for (int32_t rank = from; rank < below; rank++) {
        int32_t *place = swl_array_push(&model->missing_ranks);
        if (!place)
            return false;
        *place = rank;
    }
    return true;
}

/* Without a world size, only the gaps between the ranks at hand are known. */
static bool list_missing(struct swl_model *model)
{
    int32_t next = -1, world_size = 0;
    for (size_t i = 0; i < model->sources.count; i++) {
        const struct swl_capture_meta *meta = meta_of(&model->sources.items[i]);
        if (meta->rank < 0 || model->sources.items[i].left_out)
            continue;
        if (next < 0)
            next = meta->world_size < 0 ? meta->rank : 0;
        if (!add_missing(model, next, meta->rank))
            return false;
        next = meta->rank + 1;
        world_size = SWL_MAX(world_size, meta->world_size);
    }
    return next < 0 || add_missing(model, next, world_size);
}

static void report_missing(struct swl_model *model)
{
    const int32_t *ranks = model->missing_ranks.items;
    size_t count = model->missing_ranks.count, at = 0;
    char list[MOST_RANGES_NAMED * 24] = "", *end = list;
    for (int ranges = 0; at < count && ranges < MOST_RANGES_NAMED; ranges++, at++) {
        int32_t first = ranks[at];
        while (at + 1 < count && ranks[at + 1] == ranks[at] + 1)
            at++;
        end += sprintf(end, "%s%" PRId32, ranges ? ", " : "", first);
        if (ranks[at] != first)
            end += sprintf(end, "-%" PRId32, ranks[at]);
    }
    if (at < count)
        sprintf(end, " and %zu more", count - at);
    swl_find(model, SWL_FINDING_MISSING_RANK,
             "rank%s %s %s missing; gather the captures of all hosts, or see whether %s started",
             swl_plural(count), list, count == 1 ? "is" : "are", count == 1 ? "it" : "they");
}

static void drop_left_out(struct swl_model *model, bool keep_strangers)
{
    size_t kept = 0;
    model->total_bytes = 0;
    for (size_t i = 0; i < model->sources.count; i++) {
        struct swl_rank_source *source = &model->sources.items[i];
        if (source->left_out && !keep_strangers) {
            release(source);
        } else {
            model->total_bytes += source->bytes;
            model->sources.items[kept++] = *source;
        }
    }
    model->sources.count = kept;
}

/* A trigger's window repeats a stretch of the capture beside it. */
static void leave_out_windows(struct swl_model *model)
{
    size_t windows = 0;
    const char *example = NULL;
    for (size_t i = 0; i < model->sources.count; i++)
        windows += model->sources.items[i].catalog->meta.trigger != NULL;
    if (!windows || windows == model->sources.count || model->options.keep_strangers)
        return;
    for (size_t i = model->sources.count; i-- > 0;) {
        struct swl_rank_source *source = &model->sources.items[i];
        source->left_out |= source->catalog->meta.trigger != NULL;
        example = source->catalog->meta.trigger ? source->input->path : example;
    }
    swl_find(model, SWL_FINDING_NOTE,
             "%zu window%s that a trigger saved %s left out, such as %s; name one alone to read it",
             windows, swl_plural(windows), windows == 1 ? "is" : "are", example);
}

int swl_ranks_gather(struct swl_model *model, bool single_file, struct swl_error *error)
{
    int (*const sieves[])(struct swl_model *, struct swl_map *,
                          struct swl_error *) = { reject_copies, reject_other_runs,
                                                  reject_unnamed_runs, reject_repeats };
    int rc = read_inputs(model, error);
    leave_out_windows(model);
    swl_attempts_keep_latest(model);
    drop_left_out(model, false);
    for (size_t i = 0; i < SWL_COUNT(sieves) && rc == 0; i++) {
        struct swl_map scratch = { 0 };
        rc = sieves[i](model, &scratch, error);
        swl_map_free(&scratch);
    }
    if (rc < 0)
        return rc;
    qsort(model->sources.items, model->sources.count, sizeof *model->sources.items,
          compare_sources);
    if (!list_missing(model))
        return swl_fail_memory(error);
    model->shown.missing_ranks = model->missing_ranks.items;
    model->shown.missing_rank_count = model->missing_ranks.count;
    if (model->missing_ranks.count &&
        (!single_file || model->sources.count > 1 || model->options.all_ranks))
        report_missing(model);
    drop_left_out(model, model->options.keep_strangers);
    if (single_file)
        swl_attempts_mention_later(model, model->sources.items->input,
                                   meta_of(model->sources.items));
    return 0;
}
