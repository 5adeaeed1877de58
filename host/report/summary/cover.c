#include "report/summary/cover.h"

#include "base/hot.h"
#include "base/order.h"
#include "base/temporary.h"

#include <string.h>
#include <unistd.h>

#define LEAST_RUN 128 /* a shorter one is sorted together with what follows it */
#define MOST_RUN 2048
#define MOST_RECENT 16384
#define READ_AHEAD 128

static int by_begin(const void *left, const void *right)
{
    const struct swl_stretch_ns *one = left, *other = right;
    return SWL_ORDER(one->begin_ns, other->begin_ns);
}

static bool file_recent(struct swl_cover_store *store)
{
    struct swl_error ignored;
    size_t bytes = store->recent.count * sizeof *store->recent.items;
    if (!store->has_file)
        store->has_file = (store->fd = swl_temporary_open(&ignored)) >= 0;
    store->filed += store->recent.count;
    store->recent.count = 0;
    return store->has_file && write(store->fd, store->recent.items, bytes) == (ssize_t)bytes;
}

static void close_run(struct swl_cover *cover, struct swl_cover_store *store)
{
    size_t count = cover->open.count;
    if (cover->unsorted)
        swl_array_sort(&cover->open, by_begin);
    cover->open.count = cover->unsorted = 0;
    if (!count || store->failed)
        return;
    struct swl_cover_run *run = swl_array_push(&cover->runs);
    store->failed = !run || (store->recent.count + count > MOST_RECENT && !file_recent(store)) ||
                    !swl_array_reserve(&store->recent, store->recent.count + count);
    if (!run || store->failed)
        return;
    *run = (struct swl_cover_run){ store->filed + store->recent.count, (uint32_t)count,
                                   cover->open.items->begin_ns };
    memcpy(store->recent.items + store->recent.count, cover->open.items,
           count * sizeof *cover->open.items);
    store->recent.count += count;
}

void swl_cover_add_slowly(struct swl_cover *cover, struct swl_cover_store *store,
                          struct swl_stretch_ns stretch)
{
    /* A track's spans come as they end, so one may swallow those just before it. */
    for (; cover->open.count; cover->open.count--) {
        const struct swl_stretch_ns *last = &cover->open.items[cover->open.count - 1];
        if (stretch.begin_ns > last->end_ns)
            break;
        if (stretch.end_ns < last->begin_ns) {
            if (!cover->unsorted && (cover->open.count >= LEAST_RUN || cover->goes_on))
                close_run(cover, store);
            cover->unsorted = cover->open.count;
            cover->goes_on = false;
            break;
        }
        stretch = (struct swl_stretch_ns){ SWL_MIN(stretch.begin_ns, last->begin_ns),
                                           SWL_MAX(stretch.end_ns, last->end_ns) };
    }
    if (cover->open.count >= MOST_RUN) {
        cover->goes_on = !cover->unsorted;
        close_run(cover, store);
    }
    struct swl_stretch_ns *added = swl_array_push(&cover->open);
    if (added)
        *added = stretch;
    store->failed |= !added;
}

/* A run that is being merged. */
struct reader {
    const struct swl_stretch_ns *at, *end;
    struct swl_cover_run rest;
    struct swl_stretch_ns ahead[];
};

struct head {
    int64_t begin_ns;
    struct reader *reader;
};

static bool refill(struct reader *reader, struct swl_cover_store *store)
{
    bool filed = reader->rest.first < store->filed;
    size_t count = filed ? SWL_MIN(reader->rest.count, READ_AHEAD) : reader->rest.count;
    size_t bytes = count * sizeof *reader->at;
    if (!count)
        return false;
    reader->at = filed ? reader->ahead : store->recent.items + (reader->rest.first - store->filed);
    reader->end = reader->at + count;
    store->failed |=
        filed && pread(store->fd, reader->ahead, bytes,
                       (off_t)(reader->rest.first * sizeof *reader->at)) != (ssize_t)bytes;
    reader->rest.first += count;
    reader->rest.count -= (uint32_t)count;
    return !store->failed;
}

SWL_HOT void sink(struct head *heap, size_t count, struct head head)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].begin_ns < heap[child].begin_ns;
        if (head.begin_ns <= heap[child].begin_ns)
            break;
        heap[at] = heap[child];
    }
    heap[at] = head;
}

static bool start_reader(struct head *heap, size_t count, struct swl_cover_run run,
                         struct swl_cover_store *store)
{
    struct reader *reader =
        malloc(sizeof *reader + SWL_MIN(run.count, READ_AHEAD) * sizeof *reader->ahead);
    if (reader)
        reader->rest = run;
    if (!reader || !refill(reader, store)) {
        free(reader);
        return false;
    }
    for (; count && heap[(count - 1) / 2].begin_ns > run.begin_ns; count = (count - 1) / 2)
        heap[count] = heap[(count - 1) / 2];
    heap[count] = (struct head){ run.begin_ns, reader };
    return true;
}

static int earliest_first(const void *left, const void *right)
{
    const struct swl_cover_run *one = left, *other = right;
    return SWL_ORDER(one->begin_ns, other->begin_ns);
}

/* A run is read only while the sweep is within it. */
static int64_t sweep(const struct swl_cover *cover, struct swl_cover_store *store,
                     struct head *heap)
{
    const struct swl_cover_run *runs = cover->runs.items;
    int64_t covered_ns = 0, until_ns = INT64_MIN;
    for (size_t count = 0, next = 0, end = cover->runs.count; count || next < end;) {
        if (!count || (next < end && runs[next].begin_ns < heap->begin_ns)) {
            bool started = start_reader(heap, count, runs[next++], store);
            store->failed |= !started;
            count += started;
            continue;
        }
        struct reader *reader = heap->reader;
        struct swl_stretch_ns stretch = *reader->at++;
        if (stretch.end_ns > until_ns) {
            covered_ns += stretch.end_ns - SWL_MAX(stretch.begin_ns, until_ns);
            until_ns = stretch.end_ns;
        }
        if (reader->at != reader->end || refill(reader, store)) {
            sink(heap, count, (struct head){ reader->at->begin_ns, reader });
        } else {
            count--;
            sink(heap, count, heap[count]);
            free(reader);
        }
    }
    return covered_ns;
}

int64_t swl_cover_ns(struct swl_cover *cover, struct swl_cover_store *store)
{
    close_run(cover, store);
    if (store->failed || !cover->runs.count)
        return store->failed ? -1 : 0;
    struct head *heap = calloc(cover->runs.count, sizeof *heap);
    swl_array_sort(&cover->runs, earliest_first);
    int64_t covered_ns = heap ? sweep(cover, store, heap) : -1;
    free(heap);
    return store->failed ? -1 : covered_ns;
}

void swl_cover_free(struct swl_cover *cover)
{
    free(cover->open.items);
    free(cover->runs.items);
    *cover = (struct swl_cover){ 0 };
}

void swl_cover_store_free(struct swl_cover_store *store)
{
    if (store->has_file)
        close(store->fd);
    free(store->recent.items);
    *store = (struct swl_cover_store){ 0 };
}
