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
struct cursor {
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

static int write_run(struct swl_sorter *sorter, struct swl_error *error)
{
    if (!sorter->keys.count)
        return 0;
    if (!sorter->file && open_file(sorter, error) < 0)
        return error->code;
    swl_array_sort(&sorter->keys, by_key);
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
static int queue_next(int fd, struct cursor *cursors, size_t run, struct swl_heap *heap,
                      struct swl_error *error)
{
    struct cursor *cursor = &cursors[run];
    size_t left = cursor->count - cursor->at;
    size_t more = SWL_MIN(WINDOW_BYTES - left, (size_t)(cursor->end - cursor->offset));
    if (more && left < sizeof(struct header) + SWL_SORTER_RECORD_BYTES) {
        memmove(cursor->window, cursor->window + cursor->at, left);
        if (pread(fd, cursor->window + left, more, cursor->offset) != (ssize_t)more)
            return swl_temporary_fail(error);
        cursor->offset += (off_t)more;
        cursor->count = left + more;
        cursor->at = 0;
    }
    if (cursor->at == cursor->count)
        return 0;
    struct header header = header_at(cursor->window + cursor->at);
    return swl_heap_push(heap, (struct swl_heap_key){ header.first, header.second, run })
               ? 0
               : swl_fail_memory(error);
}

int swl_sorter_walk(struct swl_sorter *sorter, swl_sorted_fn *visit, void *context,
                    struct swl_error *error)
{
    int rc = write_run(sorter, error);
    struct swl_heap heap = { 0 };
    struct cursor *cursors = calloc(sorter->run_ends.count + 1, sizeof *cursors);
    void *record = calloc(1, SWL_SORTER_RECORD_BYTES);
    if (!cursors || !record)
        rc = swl_fail_memory(error);
    for (size_t run = 0; rc >= 0 && run < sorter->run_ends.count; run++) {
        cursors[run + 1].offset = cursors[run].end = sorter->run_ends.items[run];
        rc = queue_next(fileno(sorter->file), cursors, run, &heap, error);
    }
    while (rc >= 0 && heap.count) {
        size_t run = swl_heap_pop(&heap).index;
        const char *at = cursors[run].window + cursors[run].at;
        size_t bytes = header_at(at).bytes;
        memcpy(record, at + sizeof(struct header), bytes);
        cursors[run].at += sizeof(struct header) + bytes;
        if ((rc = visit(context, record)) >= 0)
            rc = queue_next(fileno(sorter->file), cursors, run, &heap, error);
    }
    free(heap.items);
    free(cursors);
    free(record);
    return rc;
}

void swl_sorter_free(struct swl_sorter *sorter)
{
    if (sorter->file)
        fclose(sorter->file);
    free(sorter->records.items);
    free(sorter->keys.items);
    free(sorter->run_ends.items);
    *sorter = (struct swl_sorter){ 0 };
}
