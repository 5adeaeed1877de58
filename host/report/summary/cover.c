#include "report/summary/cover.h"

#include "base/order.h"
#include "base/temporary.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define LEAST_RUN 128 /* a shorter one is sorted together with what follows it */
#define MOST_RUN 2048
#define MOST_RECENT 16384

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

void swl_cover_close_run(struct swl_cover *cover, struct swl_cover_store *store)
{
    size_t count = cover->open.count;
    int64_t end_ns = count ? cover->open.items[count - 1].end_ns : 0;
    for (size_t i = 0; cover->unsorted && i < count; i++)
        end_ns = SWL_MAX(end_ns, cover->open.items[i].end_ns);
    if (cover->unsorted)
        swl_array_sort(&cover->open, by_begin);
    cover->open.count = cover->unsorted = 0;
    if (!count || store->failed)
        return;
    pthread_mutex_lock(&store->lock);
    struct swl_cover_run run = { store->filed + store->recent.count, (uint32_t)count,
                                 cover->open.items->begin_ns, end_ns };
    if (!swl_array_append(&cover->runs, run) || !store_run(store, cover->open.items, count))
        store->failed = true;
    pthread_mutex_unlock(&store->lock);
}

void swl_cover_merge(struct swl_cover *into, struct swl_cover *from, struct swl_cover_store *store)
{
    swl_cover_close_run(from, store);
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
                swl_cover_close_run(cover, store);
            cover->unsorted = cover->open.count;
            cover->goes_on = false;
            break;
        }
        stretch = (struct swl_stretch_ns){ SWL_MIN(stretch.begin_ns, last->begin_ns),
                                           SWL_MAX(stretch.end_ns, last->end_ns) };
    }
    if (cover->open.count >= MOST_RUN) {
        cover->goes_on = !cover->unsorted;
        swl_cover_close_run(cover, store);
    }
    cover->until_ns = stretch.end_ns;
    struct swl_stretch_ns *added = swl_array_push(&cover->open);
    if (added)
        *added = stretch;
    else
        store->failed = true;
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
