#include "report/summary/cover.h"

#include "base/hot.h"
#include "base/order.h"
#include "base/temporary.h"

#include <string.h>
#include <sys/uio.h>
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

/* Writes what is recent, and the run after it. */
static bool file_run(struct swl_cover_store *store, struct swl_stretch_ns *run, size_t count)
{
    struct swl_error ignored;
    struct iovec both[] = { { store->recent.items, store->recent.count * sizeof *run },
                            { run, count * sizeof *run } };
    if (!store->has_file)
        store->has_file = (store->fd = swl_temporary_open(&ignored)) >= 0;
    store->filed += store->recent.count + count;
    store->recent.count = 0;
    return store->has_file &&
           writev(store->fd, both, 2) == (ssize_t)(both[0].iov_len + both[1].iov_len);
}

static bool store_run(struct swl_cover_store *store, struct swl_stretch_ns *run, size_t count)
{
    if (store->recent.count + count > MOST_RECENT || (store->has_file && count >= MOST_RUN / 2))
        return file_run(store, run, count);
    if (!swl_array_reserve(&store->recent, store->recent.count + count))
        return false;
    memcpy(store->recent.items + store->recent.count, run, count * sizeof *run);
    store->recent.count += count;
    return true;
}

static void close_run(struct swl_cover *cover, struct swl_cover_store *store)
{
    size_t count = cover->open.count;
    if (cover->unsorted)
        swl_array_sort(&cover->open, by_begin);
    cover->open.count = cover->unsorted = 0;
    if (!count || store->failed)
        return;
    pthread_mutex_lock(&store->lock);
    struct swl_cover_run run = { store->filed + store->recent.count, (uint32_t)count,
                                 cover->open.items->begin_ns };
    if (!swl_array_append(&cover->runs, run) || !store_run(store, cover->open.items, count))
        store->failed = true;
    pthread_mutex_unlock(&store->lock);
}

void swl_cover_merge(struct swl_cover *into, struct swl_cover *from, struct swl_cover_store *store)
{
    close_run(from, store);
    for (size_t i = 0; i < from->runs.count; i++)
        if (!swl_array_append(&into->runs, from->runs.items[i]))
            store->failed = true;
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
    else
        store->failed = true;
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

/* The heap counts from 1. Twice as far as its heads reach, its other places begin at INT64_MAX. */
SWL_HOT void sink(struct head *heap, struct head head)
{
    struct head *place = heap + 1;
    for (;;) {
        struct head *child = place + (place - heap);
        child += child[1].begin_ns < child->begin_ns;
        if (head.begin_ns <= child->begin_ns)
            break;
        *place = *child;
        place = child;
    }
    *place = head;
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
    for (count++; count > 1 && heap[count / 2].begin_ns > run.begin_ns; count /= 2)
        heap[count] = heap[count / 2];
    heap[count] = (struct head){ run.begin_ns, reader };
    return true;
}

static int earliest_first(const void *left, const void *right)
{
    const struct swl_cover_run *one = left, *other = right;
    return SWL_ORDER(one->begin_ns, other->begin_ns);
}

struct sweep {
    int64_t covered_ns, until_ns;
};

/* Takes stretches until one begins at `stop_ns`, and then is false, or until a reader runs dry. */
static __attribute__((noinline)) bool take_until(struct sweep *sweep, struct head *heap,
                                                 int64_t stop_ns)
{
    struct sweep own = *sweep;
    while (heap[1].begin_ns < stop_ns) {
        struct reader *reader = heap[1].reader;
        int64_t begin_ns = SWL_MAX(heap[1].begin_ns, own.until_ns);
        own.until_ns = SWL_MAX(begin_ns, reader->at->end_ns);
        own.covered_ns += own.until_ns - begin_ns;
        if (SWL_RARELY(++reader->at == reader->end))
            break;
        sink(heap, (struct head){ reader->at->begin_ns, reader });
    }
    *sweep = own;
    return heap[1].begin_ns < stop_ns;
}

/* A run is read only while the sweep is within it. */
static int64_t sweep(const struct swl_cover *cover, struct swl_cover_store *store,
                     struct head *heap)
{
    const struct swl_cover_run *runs = cover->runs.items;
    struct sweep sweep = { 0, INT64_MIN };
    for (size_t count = 0, next = 0, end = cover->runs.count; count || next < end;) {
        if (!take_until(&sweep, heap, next < end ? runs[next].begin_ns : INT64_MAX)) {
            bool started = start_reader(heap, count, runs[next++], store);
            store->failed |= !started;
            count += started;
            continue;
        }
        struct reader *reader = heap[1].reader;
        if (refill(reader, store)) {
            sink(heap, (struct head){ reader->at->begin_ns, reader });
            continue;
        }
        struct head last = heap[count];
        heap[count--].begin_ns = INT64_MAX;
        if (count)
            sink(heap, last);
        free(reader);
    }
    return sweep.covered_ns;
}

int64_t swl_cover_ns(struct swl_cover *cover, struct swl_cover_store *store)
{
    close_run(cover, store);
    if (store->failed || !cover->runs.count)
        return store->failed ? -1 : 0;
    size_t places = 2 * cover->runs.count + 2;
    struct head *heap = calloc(places, sizeof *heap);
    for (size_t i = 0; heap && i < places; i++)
        heap[i].begin_ns = INT64_MAX;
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
