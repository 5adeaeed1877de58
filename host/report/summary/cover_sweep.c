/* Merges a cover's runs, in periods that are swept side by side. */
#include "base/crew.h"
#include "base/hot.h"
#include "base/order.h"
#include "report/summary/cover.h"

#include <unistd.h>

#define READ_AHEAD 256
#define MOST_PERIODS 64
#define LEAST_PERIOD_STRETCHES 131072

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
    if (filed && pread(store->fd, reader->ahead, bytes,
                       (off_t)(reader->rest.first * sizeof *reader->at)) != (ssize_t)bytes)
        store->failed = true;
    reader->rest.first += count;
    reader->rest.count -= (uint32_t)count;
    return !store->failed;
}

/* The heap counts from 1. Twice as far as its heads reach, its other places begin at INT64_MAX. */
SWL_HOT void sink(struct head *heap, struct head head)
{
    struct head *place = heap + 1;
    for (size_t bytes = 2 * sizeof head;; bytes *= 2) {
        struct head *child = (struct head *)((char *)heap + bytes);
        if (child[1].begin_ns < child->begin_ns)
            child++, bytes += sizeof head;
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
    uint64_t covered_ns;
    int64_t until_ns;
};

/* Takes stretches until one begins at `stop_ns`, and then is false, or until a reader runs dry. */
static __attribute__((noinline)) bool take_until(struct sweep *sweep, struct head *heap,
                                                 int64_t stop_ns)
{
    struct sweep own = *sweep;
    while (heap[1].begin_ns < stop_ns) {
        struct reader *reader = heap[1].reader;
        own.until_ns = SWL_MAX(own.until_ns, heap[1].begin_ns);
        own.covered_ns -= (uint64_t)own.until_ns;
        own.until_ns = SWL_MAX(own.until_ns, reader->at->end_ns);
        own.covered_ns += (uint64_t)own.until_ns;
        if (SWL_RARELY(++reader->at == reader->end))
            break;
        sink(heap, (struct head){ reader->at->begin_ns, reader });
    }
    *sweep = own;
    return heap[1].begin_ns < stop_ns;
}

struct period {
    struct swl_chore chore;
    const struct swl_cover *cover;
    struct swl_cover_store *store;
    int64_t begin_ns, end_ns, covered_ns;
};

/* Puts the first head in its place, once its reader has run dry. Returns how many heads are left.
 */
static size_t go_on(struct head *heap, size_t count, struct swl_cover_store *store)
{
    struct reader *reader = heap[1].reader;
    if (refill(reader, store)) {
        sink(heap, (struct head){ reader->at->begin_ns, reader });
        return count;
    }
    struct head last = heap[count];
    heap[count].begin_ns = INT64_MAX;
    if (count > 1)
        sink(heap, last);
    free(reader);
    return count - 1;
}

/* A run is read only while the sweep is within it. */
static void sweep_period(struct period *period, struct head *heap)
{
    const struct swl_cover_run *next = period->cover->runs.items,
                               *end = next + period->cover->runs.count;
    struct sweep sweep = { 0, period->begin_ns };
    size_t count = 0;
    for (int64_t stop_ns;;) {
        while (next < end && next->end_ns <= period->begin_ns)
            next++;
        stop_ns = next < end ? SWL_MIN(next->begin_ns, period->end_ns) : period->end_ns;
        if (count && take_until(&sweep, heap, stop_ns))
            count = go_on(heap, count, period->store);
        else if (stop_ns == period->end_ns)
            break;
        else if (start_reader(heap, count, *next++, period->store))
            count++;
        else
            period->store->failed = true;
    }
    for (; count; count--)
        free(heap[count].reader);
    period->covered_ns = (int64_t)sweep.covered_ns -
                         (sweep.until_ns > period->end_ns ? sweep.until_ns - period->end_ns : 0);
}

static void run_period(struct swl_chore *chore)
{
    struct period *period = (struct period *)chore;
    size_t places = 2 * period->cover->runs.count + 2;
    struct head *heap = calloc(places, sizeof *heap);
    for (size_t i = 0; heap && i < places; i++)
        heap[i].begin_ns = INT64_MAX;
    if (heap)
        sweep_period(period, heap);
    else
        period->store->failed = true;
    free(heap);
}

int64_t swl_cover_ns(struct swl_cover *cover, struct swl_cover_store *store)
{
    struct period periods[MOST_PERIODS];
    struct swl_crew crew;
    uint64_t stretches = 0;
    int64_t covered_ns = 0;
    swl_cover_close_run(cover, store);
    swl_array_sort(&cover->runs, earliest_first);
    const struct swl_cover_run *runs = cover->runs.items;
    for (size_t i = 0; i < cover->runs.count; i++)
        stretches += runs[i].count;
    size_t count = stretches && !store->failed
                       ? SWL_MIN(stretches / LEAST_PERIOD_STRETCHES + 1, MOST_PERIODS)
                       : 0;
    swl_crew_start(&crew, count > 1 ? swl_core_count() : 1);
    for (size_t i = 0; i < count; i++) {
        periods[i] = (struct period){
            { .run = run_period },
            cover,
            store,
            runs[cover->runs.count * i / count].begin_ns,
            .end_ns = i + 1 < count ? runs[cover->runs.count * (i + 1) / count].begin_ns : INT64_MAX
        };
        swl_crew_add(&crew, &periods[i].chore);
    }
    swl_crew_stop(&crew);
    for (size_t i = 0; i < count; i++)
        covered_ns += periods[i].covered_ns;
    return store->failed ? -1 : covered_ns;
}
