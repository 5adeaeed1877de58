#include "base/sorter.h"

#include "base/temporary.h"

#include <string.h>
#include <unistd.h>

#define RUN_BYTES (8u << 20)
#define WINDOW_BYTES (16u << 10)

/* Before each record. */
struct header {
    int64_t first, second;
    size_t bytes;
};

/* Reads one run. */
struct swl_sorter_cursor {
    off_t offset, end; /* of what is not in the window yet */
    size_t at, count;
    char window[WINDOW_BYTES];
};

static int by_key(const void *left, const void *right)
{
    return swl_heap_order(left, right);
}

static struct header header_at(const char *at)
{
    struct header header;
    memcpy(&header, at, sizeof header);
    return header;
}

static int open_file(struct swl_sorter *sorter, struct swl_error *error)
{
    int fd = swl_temporary_open(error);
    if (fd < 0 || (sorter->file = fdopen(fd, "w")))
        return SWL_MIN(fd, 0);
    close(fd);
    return swl_fail_memory(error);
}

/* Many come in order already. */
static void sort_run(struct swl_sorter *sorter)
{
    const struct swl_heap_key *keys = sorter->keys.items;
    size_t ordered = 1;
    while (ordered < sorter->keys.count && swl_heap_order(&keys[ordered - 1], &keys[ordered]) < 0)
        ordered++;
    if (ordered < sorter->keys.count)
        swl_array_sort(&sorter->keys, by_key);
}

static int write_run(struct swl_sorter *sorter, struct swl_error *error)
{
    if (!sorter->keys.count)
        return 0;
    if (!sorter->file && open_file(sorter, error) < 0)
        return error->code;
    sort_run(sorter);
    for (size_t i = 0; i < sorter->keys.count; i++) {
        const char *at = sorter->records.items + sorter->keys.items[i].index;
        if (!fwrite_unlocked(at, sizeof(struct header) + header_at(at).bytes, 1, sorter->file))
            return swl_temporary_fail(error);
    }
    if (fflush(sorter->file))
        return swl_temporary_fail(error);
    off_t *end = swl_array_push(&sorter->run_ends);
    if (!end)
        return swl_fail_memory(error);
    *end = ftello(sorter->file);
    sorter->keys.count = sorter->records.count = 0;
    return 0;
}

int swl_sorter_add(struct swl_sorter *sorter, int64_t first, int64_t second, const void *record,
                   size_t bytes, struct swl_error *error)
{
    struct header header = { first, second, bytes };
    if (sorter->records.count + sizeof header + bytes > RUN_BYTES && write_run(sorter, error) < 0)
        return error->code;
    size_t at = sorter->records.count, end = at + sizeof header + bytes;
    struct swl_heap_key *key =
        swl_array_reserve(&sorter->records, end) ? swl_array_push(&sorter->keys) : NULL;
    if (!key)
        return swl_fail_memory(error);
    *key = (struct swl_heap_key){ first, second, at };
    memcpy(mempcpy(sorter->records.items + at, &header, sizeof header), record, bytes);
    sorter->records.count = end;
    return 0;
}

/* Leaves the run's next record whole in the window, and queues it. */
static int queue_next(struct swl_sorter *sorter, size_t run, struct swl_error *error)
{
    struct swl_sorter_cursor *cursor = &sorter->cursors[run];
    size_t left = cursor->count - cursor->at;
    size_t more = SWL_MIN(WINDOW_BYTES - left, (size_t)(cursor->end - cursor->offset));
    if (more && left < sizeof(struct header) + SWL_SORTER_RECORD_BYTES) {
        memmove(cursor->window, cursor->window + cursor->at, left);
        if (pread(fileno(sorter->file), cursor->window + left, more, cursor->offset) !=
            (ssize_t)more)
            return swl_temporary_fail(error);
        cursor->offset += (off_t)more;
        cursor->count = left + more;
        cursor->at = 0;
    }
    if (cursor->at == cursor->count)
        return 0;
    struct header header = header_at(cursor->window + cursor->at);
    return swl_heap_push(&sorter->heads, (struct swl_heap_key){ header.first, header.second, run })
               ? 0
               : swl_fail_memory(error);
}

static void free_run(struct swl_sorter *sorter)
{
    free(sorter->records.items);
    free(sorter->keys.items);
    memset(&sorter->records, 0, sizeof sorter->records);
    memset(&sorter->keys, 0, sizeof sorter->keys);
}

int swl_sorter_rewind(struct swl_sorter *sorter, struct swl_error *error)
{
    sorter->next_key = sorter->heads.count = 0;
    if (!sorter->file) {
        sort_run(sorter);
        return 0;
    }
    int rc = write_run(sorter, error);
    free_run(sorter);
    free(sorter->cursors);
    if (!(sorter->cursors = calloc(sorter->run_ends.count + 1, sizeof *sorter->cursors)))
        return swl_fail_memory(error);
    for (size_t run = 0; rc >= 0 && run < sorter->run_ends.count; run++) {
        sorter->cursors[run + 1].offset = sorter->cursors[run].end = sorter->run_ends.items[run];
        rc = queue_next(sorter, run, error);
    }
    return rc;
}

/* Returns how far the next record lies from `at`. */
static size_t copy_record(const char *at, void *record)
{
    size_t bytes = header_at(at).bytes;
    memcpy(record, at + sizeof(struct header), bytes);
    return sizeof(struct header) + bytes;
}

int swl_sorter_next(struct swl_sorter *sorter, void *record, struct swl_error *error)
{
    if (sorter->next_key < sorter->keys.count) {
        copy_record(sorter->records.items + sorter->keys.items[sorter->next_key++].index, record);
        return 1;
    }
    if (!sorter->heads.count)
        return 0;
    size_t run = swl_heap_pop(&sorter->heads).index;
    struct swl_sorter_cursor *cursor = &sorter->cursors[run];
    cursor->at += copy_record(cursor->window + cursor->at, record);
    return queue_next(sorter, run, error) ?: 1;
}

int swl_sorter_walk(struct swl_sorter *sorter, swl_sorted_fn *visit, void *context,
                    struct swl_error *error)
{
    void *record = calloc(1, SWL_SORTER_RECORD_BYTES);
    int rc = record ? swl_sorter_rewind(sorter, error) : swl_fail_memory(error);
    while (rc >= 0 && (rc = swl_sorter_next(sorter, record, error)) > 0)
        rc = visit(context, record);
    free(record);
    return rc;
}

void swl_sorter_free(struct swl_sorter *sorter)
{
    if (sorter->file)
        fclose(sorter->file);
    free_run(sorter);
    free(sorter->run_ends.items);
    free(sorter->cursors);
    free(sorter->heads.items);
    *sorter = (struct swl_sorter){ 0 };
}
