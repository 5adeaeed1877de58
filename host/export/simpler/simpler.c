/* Hands a timeline over to simpler's merger: which files go where, and what they cannot hold. */
#include "base/folder.h"
#include "base/quantity.h"
#include "export/export.h"
#include "export/simpler/files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#define FIRST_PID 1000

struct handover {
    const struct swl_export *job;
    bool by_rank;                       /* DIR/rankN/dK, with host logs */
    SWL_ARRAY(struct swl_block) blocks; /* of the present rank */
    struct swl_map block_places;
    struct swl_sorter rows; /* of those blocks */
    uint64_t spans_left_out, others_left_out, links_left_out, unplaced;
    size_t fewest_blocks, most_blocks;
    struct swl_error *error;
};

static int take_span(void *context, const struct swl_span *span, bool opened)
{
    struct handover *self = context;
    const struct swl_timeline_epoch *epoch = span->track->epoch;
    uint32_t place = swl_map_get(&self->block_places, (uintptr_t)epoch, 0);
    (void)opened;
    if (place == SWL_MAP_NONE) {
        place = (uint32_t)self->blocks.count;
        if (!swl_array_reserve(&self->blocks, place + 1) ||
            !swl_map_put(&self->block_places, (uintptr_t)epoch, 0, place))
            return swl_fail_memory(self->error);
        self->blocks.items[self->blocks.count++].epoch = epoch;
    }
    int rc = swl_block_add(&self->blocks.items[place], span, &self->rows, self->error);
    *(span->kind == SWL_SPAN_INSTANT ? &self->others_left_out : &self->spans_left_out) += !rc;
    for (size_t i = 0; i < span->link_count; i++)
        self->links_left_out += span->links[i].outgoing;
    return SWL_MIN(rc, 0);
}

static int take_sample(void *context, const struct swl_sample *sample)
{
    (void)sample;
    ((struct handover *)context)->others_left_out++;
    return 0;
}

static int make_folder(const char *path, struct swl_error *error)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return 0;
    return swl_fail(error, SWL_ERROR_SYSTEM,
                    "%s: cannot make this folder: %s; choose another with -o", path,
                    strerror(errno));
}

static int open_file(const struct handover *self, const char *folder, const char *name,
                     struct swl_output **out)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", name);
    return swl_output_open(path, &self->job->output_options, out, self->error);
}

static int close_file(struct swl_output *output)
{
    int rc = swl_output_commit(output);
    rc = output->reader_left ? 0 : rc;
    swl_output_close(output);
    return rc;
}

static int write_file(const struct handover *self, const char *folder, const char *name,
                      swl_simpler_file_fn *print, const struct swl_simpler_source *source)
{
    struct swl_output *output;
    int rc = open_file(self, folder, name, &output);
    if (rc < 0)
        return rc;
    if ((rc = print(source, output)) == 0)
        return close_file(output);
    swl_output_close(output);
    return rc;
}

static bool names_file(const char *path)
{
    const char *dot = strrchr(path, '.');
    return !strcmp(path, "-") || (dot && !strcasecmp(dot, ".json"));
}

static int write_files(const struct handover *self, const char *path,
                       const struct swl_simpler_source *source)
{
    char folder[PATH_MAX];
    const char *records = "chip_swimlane_records.json", *slash = strrchr(path, '/');
    int rc = 0;
    snprintf(folder, sizeof folder, "%s", path);
    if (names_file(path)) {
        records = slash ? slash + 1 : path;
        snprintf(folder, sizeof folder, "%.*s", slash ? (int)SWL_MAX(slash - path, 1) : 0, path);
    } else if ((rc = make_folder(folder, self->error)) < 0) {
        return rc;
    }
    if (strcmp(path, "-") != 0 &&
        ((rc = write_file(self, folder, "deps.json", swl_simpler_dependencies, source)) < 0 ||
         (rc = write_file(self, folder, "name_map.json", swl_simpler_name_map, source)) < 0))
        return rc;
    return write_file(self, folder, records, swl_simpler_records, source);
}

/* Blocks come in the order of their rows. One that has no core's rows has no files. */
static int write_block(struct handover *self, struct swl_block *block, const char *path,
                       int64_t monotonic_offset_ns)
{
    struct swl_block_tables tables = { 0 };
    struct swl_simpler_source source = { block, &tables, monotonic_offset_ns,
                                         .error = self->error };
    int rc = swl_block_tables_fill(&tables, block, &self->rows, self->error);
    if (rc == 0 && block->core_rows)
        rc = write_files(self, path, &source);
    self->spans_left_out += block->dispatch_rows - tables.matched_dispatches;
    for (size_t i = 0; i < block->edges.count; i++)
        self->links_left_out -= swl_block_edge_tokens(block, i, (uint64_t[2]){ 0 });
    swl_block_tables_free(&tables);
    return rc;
}

static int write_host_log(struct handover *self, struct swl_simpler_source source)
{
    struct swl_output *log;
    char name[32];
    snprintf(name, sizeof name, "host.%u.log", source.pid);
    int rc = open_file(self, self->job->path, name, &log);
    for (size_t i = 0; rc == 0 && i < self->blocks.count; i++) {
        source.block = &self->blocks.items[i];
        if (!source.block->core_rows)
            continue;
        source.invocation++;
        if (source.block->epoch->placed)
            swl_simpler_host_log(&source, log);
        self->unplaced += !source.block->epoch->placed;
    }
    return rc < 0 ? rc : close_file(log);
}

/* Captures without a rank come last, and are numbered after the others. */
static size_t number_of(const struct swl_timeline *timeline, const struct swl_timeline_rank *rank)
{
    size_t ranked = rank->index + 1;
    while (ranked && timeline->ranks[ranked - 1].meta.rank < 0)
        ranked--;
    return ranked ? (size_t)timeline->ranks[ranked - 1].meta.rank + rank->index + 1 - ranked
                  : rank->index;
}

static int write_rank(struct handover *self, const struct swl_timeline_rank *rank)
{
    const struct swl_timeline *timeline = self->job->timeline;
    size_t number = number_of(timeline, rank);
    struct swl_simpler_source source = { .monotonic_offset_ns =
                                             timeline->ranks->monotonic_offset_ns,
                                         .pid = FIRST_PID + (unsigned)number };
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/rank%zu", self->job->path, number);
    int rc = make_folder(self->job->path, self->error);
    if (rc == 0)
        rc = make_folder(path, self->error);
    for (size_t i = 0, written = 0; rc == 0 && i < self->blocks.count; i++) {
        snprintf(path, sizeof path, "%s/rank%zu/d%zu", self->job->path, number, written);
        rc = write_block(self, &self->blocks.items[i], path, source.monotonic_offset_ns);
        written += self->blocks.items[i].core_rows > 0;
    }
    return rc < 0 ? rc : write_host_log(self, source);
}

static int by_epoch(const void *left, const void *right)
{
    const struct swl_block *one = left, *other = right;
    return SWL_ORDER(one->epoch, other->epoch);
}

static size_t count_blocks_with_cores(struct handover *self)
{
    size_t count = 0;
    for (size_t i = 0; i < self->blocks.count; i++)
        count += self->blocks.items[i].core_rows > 0;
    self->fewest_blocks = SWL_MIN(self->fewest_blocks, count);
    self->most_blocks = SWL_MAX(self->most_blocks, count);
    return count;
}

static void forget_blocks(struct handover *self)
{
    while (self->blocks.count)
        swl_block_free(&self->blocks.items[--self->blocks.count]);
    swl_map_free(&self->block_places);
    swl_sorter_free(&self->rows);
}

static int finish_rank(void *context, size_t rank_index)
{
    struct handover *self = context;
    const struct swl_timeline_rank *rank = &self->job->timeline->ranks[rank_index];
    size_t count = count_blocks_with_cores(self);
    swl_array_sort(&self->blocks, by_epoch);
    self->by_rank |= count > 1;
    int rc = self->by_rank && names_file(self->job->path)
                 ? swl_fail(self->error, SWL_ERROR_ARGUMENT,
                            "the simpler format needs a file for each rank, device and epoch; "
                            "give -o the name of a folder")
                 : swl_sorter_rewind(&self->rows, self->error);
    if (rc == 0 && count && self->by_rank)
        rc = write_rank(self, rank);
    else
        for (size_t i = 0; rc == 0 && i < self->blocks.count; i++)
            rc = write_block(self, &self->blocks.items[i], self->job->path,
                             rank->monotonic_offset_ns);
    forget_blocks(self);
    return rc;
}

static void warn(const struct handover *self)
{
    const struct swl_warner *warner = self->job->warner;
    if (self->spans_left_out || self->others_left_out || self->links_left_out)
        swl_warn(
            warner,
            "the simpler format holds only closed outermost worker spans and their dispatches; "
            "left out: %s other spans, %s instants and counter values, %s links",
            swl_show_count(self->spans_left_out).text, swl_show_count(self->others_left_out).text,
            swl_show_count(self->links_left_out).text);
    if (self->unplaced)
        swl_warn(warner, "%s of the captures are unplaced, and have no lines in the host logs",
                 swl_show_count(self->unplaced).text);
    if (self->fewest_blocks != self->most_blocks)
        swl_warn(warner,
                 "ranks have from %zu to %zu devices and epochs with tasks, and the merger wants "
                 "the same d<K> folders in each; remove those that some rank lacks",
                 self->fewest_blocks, self->most_blocks);
}

/* Files of an earlier export would pass for this one's. */
static int check_folder(const struct swl_export *job, struct swl_error *error)
{
    struct swl_paths members = { 0 };
    bool in_use =
        !names_file(job->path) && swl_list_folder(job->path, &members, error) == 0 && members.count;
    swl_paths_free(&members);
    if (in_use && !job->output_options.force)
        return swl_fail(
            error, SWL_ERROR_REFUSED,
            "%s: this folder is not empty; choose another, or write into it with --force",
            job->path);
    return names_file(job->path) ? swl_output_check(job->path, &job->output_options, error) : 0;
}

int swl_write_simpler(const struct swl_export *job, struct swl_error *error)
{
    struct handover self = { job, job->merging || job->timeline->rank_count > 1,
                             .fewest_blocks = SIZE_MAX, .error = error };
    struct swl_visitor visitor = { &self,
                                   .span = take_span,
                                   take_sample,
                                   .rank_done = finish_rank,
                                   .wants_links = true,
                                   .wants_all_links = true };
    int rc = check_folder(job, error);
    if (rc == 0 && (rc = swl_timeline_walk(job->timeline, &visitor, error)) == 0 &&
        !self.most_blocks)
        rc = swl_fail(error, SWL_ERROR_REFUSED,
                      "no worker lane has a closed outermost span here, and the simpler format "
                      "holds nothing else; widen the selection, or choose another format");
    if (rc == 0)
        warn(&self);
    forget_blocks(&self);
    free(self.blocks.items);
    return rc;
}
