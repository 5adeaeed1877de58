/* Reads deps.json and the name map, which lie beside simpler's records. */
#include "base/folder.h"
#include "base/order.h"
#include "input/simpler/simpler.h"
#include "json/reader.h"

#include <fnmatch.h>
#include <libgen.h>
#include <string.h>

struct reader {
    struct swl_json_in *in;
    struct swl_simpler *capture;
    struct swl_error *error;
};

static bool has_room(struct reader *reader, size_t count, bool reserved)
{
    if (count == SWL_SIMPLER_MOST_ROWS)
        swl_json_fail(reader->in, SWL_ERROR_LIMIT, "it is beyond the limit of %u rows",
                      SWL_SIMPLER_MOST_ROWS);
    return swl_json_check(reader->in, reserved ? 0 : swl_fail_memory(reader->error));
}

static void read_task(struct reader *reader)
{
    static const char *const keys[] = { "task_id", "kernel_ids", NULL };
    struct swl_json_in *in = reader->in;
    struct swl_simpler *capture = reader->capture;
    struct swl_simpler_task task = { { -1, -1, -1 } };
    uint64_t id = 0;
    uint32_t seen = 0, place = (uint32_t)capture->tasks.count;
    bool entered = swl_json_object(in, "a task");
    for (int key; entered && (key = swl_json_known_key(in, keys, &seen)) >= 0;) {
        if (key == 0)
            id = swl_json_unsigned(in, keys[key]);
        else if (swl_json_list(in, keys[key]))
            for (size_t slot = 0; swl_json_item(in); slot++)
                task.kernels[SWL_MIN(slot, 2)] = swl_json_signed(in, "a kernel's id");
    }
    if (seen == 3 && has_room(reader, place,
                              swl_array_reserve(&capture->tasks, place + 1) &&
                                  swl_map_put(&capture->task_places, id, 0, place)))
        capture->tasks.items[capture->tasks.count++] = task;
}

static void read_edge(struct reader *reader)
{
    static const char *const keys[] = { "pred", "succ", NULL };
    struct swl_simpler *capture = reader->capture;
    uint64_t ends[2] = { 0 };
    uint32_t seen = 0;
    bool entered = swl_json_object(reader->in, "an edge");
    for (int key; entered && (key = swl_json_known_key(reader->in, keys, &seen)) >= 0;)
        ends[key] = swl_json_unsigned(reader->in, keys[key]);
    if (seen == 3 && has_room(reader, capture->edges.count,
                              swl_array_reserve(&capture->edges, capture->edges.count + 1)))
        capture->edges.items[capture->edges.count++] =
            (struct swl_simpler_edge){ ends[0], ends[1] };
}

static int by_ends(const void *left, const void *right)
{
    const struct swl_simpler_edge *one = left, *other = right;
    return SWL_ORDER(one->from, other->from) ?: SWL_ORDER(one->to, other->to);
}

static int read_dependencies(const char *path, struct swl_simpler *capture, struct swl_error *error)
{
    static const char *const keys[] = { "tasks", "edges", NULL };
    struct reader reader = { .capture = capture, .error = error };
    uint32_t seen = 0;
    int rc = swl_json_open_path(path, &reader.in, error);
    if (rc < 0)
        return rc;
    bool entered = swl_json_object(reader.in, "the document");
    for (int key; entered && (key = swl_json_known_key(reader.in, keys, &seen)) >= 0;)
        for (bool listed = swl_json_list(reader.in, keys[key]); listed && swl_json_item(reader.in);)
            (key ? read_edge : read_task)(&reader);
    size_t kept = 0;
    swl_array_sort(&capture->edges, by_ends);
    for (size_t i = 0; i < capture->edges.count; i++)
        if (!kept || by_ends(&capture->edges.items[kept - 1], &capture->edges.items[i]))
            capture->edges.items[kept++] = capture->edges.items[i];
    if ((rc = swl_json_finish(reader.in)) < 0)
        swl_map_free(&capture->task_places);
    capture->edges.count = rc < 0 ? 0 : kept;
    return rc;
}

static int read_names(const char *path, struct swl_simpler *capture, struct swl_error *error)
{
    static const char *const keys[] = { "callable_id_to_name", NULL };
    json_t *map;
    int rc = swl_json_load_members(path, keys, &map, error);
    if (rc < 0)
        return rc;
    capture->kernel_names = json_incref(json_object_get(map, keys[0]));
    json_decref(map);
    return 0;
}

/* The times stand without a side file, so its failure is only told. */
static int tolerate(struct swl_simpler *capture, int rc, struct swl_error *error)
{
    char note[sizeof error->message + 64];
    if (rc >= 0 || rc == SWL_ERROR_MEMORY)
        return rc;
    int length = snprintf(note, sizeof note, "a side file is not used: %s", error->message);
    return json_array_append_new(capture->notes, swl_json_text(note, (size_t)length)) < 0
               ? swl_fail_memory(error)
               : 0;
}

int swl_simpler_read_side_files(const char *path, struct swl_simpler *capture,
                                struct swl_error *error)
{
    struct swl_paths files = { 0 };
    const char *map = NULL;
    size_t maps = 0;
    char *copy = strdup(path);
    int rc = copy ? swl_list_folder(dirname(copy), &files, error) : swl_fail_memory(error);
    for (size_t i = 0; rc == 0 && i < files.count; i++) {
        const char *name = strrchr(files.items[i], '/') + 1;
        if (!strcmp(name, "deps.json"))
            rc = tolerate(capture, read_dependencies(files.items[i], capture, error), error);
        if (!fnmatch("name_map*.json", name, 0) && !maps++)
            map = files.items[i];
    }
    if (rc == 0 && maps)
        rc = maps == 1 ? read_names(map, capture, error)
                       : swl_fail(error, SWL_ERROR_FORMAT,
                                  "%s is one of %zu name maps; keep only the right one", map, maps);
    swl_paths_free(&files);
    free(copy);
    return tolerate(capture, rc, error);
}
