/*
 * The collector: the one header that instrumented code includes.
 *
 *   #define NAMES(CATEGORY, NAME) CATEGORY(COMPUTE, "compute") NAME(MATMUL, COMPUTE, "matmul")
 *   SWL_NAMES(names, NAMES);
 *   ...
 *   SWL_SCOPE_TASK(&lane, MATMUL, tile);
 *
 * Define SWL_DISABLE to compile every marker out. Each function takes a NULL region, or a lane that
 * is zeroed, closed or failed to open, and then does nothing.
 */
#ifndef SWL_COLLECTOR_H
#define SWL_COLLECTOR_H

#include "swl_lane.h"
#include "swl_layout.h"
#include "swl_leaf.h"

#if !defined(__GNUC__) && !defined(__clang__) && !defined(__cplusplus) && !defined(SWL_NO_SCOPE)
#error "SWL_SCOPE needs the cleanup attribute of GCC or Clang; define SWL_NO_SCOPE to do without it"
#endif

SWL_C_BEGIN

/* A name's number in its table, with its category's number above bit 16. */
typedef uint32_t swl_name;

struct swl_name_entry {
    uint32_t category; /* with SWL_ENTRY_CATEGORY, the entry names this category */
    const char *text;  /* NULL ends a list */
};

/* Turns LIST(CATEGORY, NAME) into constants, and into `table` for swl_names_publish(). */
/* clang-format off */
#define SWL_NAMES(table, LIST)                                                                    \
    enum { LIST(SWL_CATEGORY_NUMBER_, SWL_NO_NAME_) table##_categories_ };                        \
    enum { LIST(SWL_NO_CATEGORY_, SWL_NAME_NUMBER_) table##_names_ };                             \
    enum { LIST(SWL_NO_CATEGORY_, SWL_NAME_CONSTANT_) table##_end_ };                             \
    SWL_STATIC_ASSERT(table##_categories_ + 0u <= SWL_MAX_CATEGORIES);                            \
    SWL_STATIC_ASSERT(table##_names_ + 0u <= SWL_MAX_NAMES);                                      \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): it is being declared */                        \
    static const struct swl_name_entry __attribute__((unused)) table[] = {                        \
        LIST(SWL_CATEGORY_ENTRY_, SWL_NAME_ENTRY_) SWL_LIST_END_                                    \
    }
/* clang-format on */
#define SWL_NO_CATEGORY_(id, text)
#define SWL_NO_NAME_(id, category, text)
#define SWL_CATEGORY_NUMBER_(id, text) id,
#define SWL_NAME_NUMBER_(id, category, text) id##_number_,
#define SWL_NAME_CONSTANT_(id, category, text) id = +id##_number_ | +(category) << 16,
#define SWL_CATEGORY_ENTRY_(id, text) { (0u + (id)) | SWL_ENTRY_CATEGORY, text },
#define SWL_NAME_ENTRY_(id, category, text) { 0u + (category), text },
/* clang-format off */
#ifdef __cplusplus
#define SWL_LIST_END_ { 0, nullptr }
#else
#define SWL_LIST_END_ { 0, NULL }
#endif
/* clang-format on */

/* What the setup functions return. */
enum swl_result {
    SWL_OK = 0,
    SWL_NO_REGION = -1,    /* NULL, not formatted, of another ABI version, or not started */
    SWL_BAD_LAYOUT = -2,   /* outside the limits in swl_region.h, or the memory is misaligned */
    SWL_TOO_SMALL = -3,    /* the layout needs more memory than was given */
    SWL_OUT_OF_RANGE = -4, /* the region has no such lane or table, or the counter no such width */
    SWL_TABLE_TAKEN = -5,  /* another list was published in that table since the device started */
    SWL_UNPUBLISHED = -6,  /* no table has been given that list since the device started */
    SWL_FROZEN = -7,       /* the region holds what led to a fault, until swl_device_thaw() */
};

/* What stamps the markers. Zero means the default. */
struct swl_counter {
    uint64_t hz;         /* the declared rate; default unknown. The runner measures the true one */
    uint32_t bits;       /* 16 to 64; default the port's */
    uint32_t step_ticks; /* how far it jumps at once; default 1 */
    uint32_t flags;      /* SWL_COUNTER_PER_LANE if lanes do not share one counter */
};

/* What a full ring does. Zero: what the region that is there already does, or else drop. */
enum swl_full {
    SWL_FULL_DROP = 1,  /* keeps the oldest markers until a runner has them */
    SWL_FULL_OVERWRITE, /* keeps the newest */
};

struct swl_region_options {
    uint32_t size; /* of this struct */
    uint32_t full; /* enum swl_full */
};

/* For swl_lane_open(), beside a role: publish once a block instead of after every marker. */
#define SWL_BATCHED 0x100u

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Makes `memory`, aligned to a cache line, a region. One with this very layout is left as it is,
 * so that markers written before a crash survive. Not needed where the runner formats.
 */
SWL_PUBLIC int swl_region_format(void *memory, size_t bytes, const struct swl_layout *layout)
    SWL_SYMBOL(swl_region_format);

/* The same, with options. */
SWL_PUBLIC int swl_region_format_with(void *memory, size_t bytes, const struct swl_layout *layout,
                                      const struct swl_region_options *options)
    SWL_SYMBOL(swl_region_format_with);

/* Begins an epoch. One core calls it once for each cold start, before all that follows. */
SWL_PUBLIC int swl_device_start(void *region, const struct swl_counter *counter)
    SWL_SYMBOL(swl_device_start);

/* Tells the runner that no more will come. Close the lanes first. */
SWL_PUBLIC void swl_device_finish(void *region) SWL_SYMBOL(swl_device_finish);

/* Publishes an image's names in a table that is its own. Calling it again changes nothing. */
SWL_PUBLIC int swl_names_publish(void *region, uint32_t table, const struct swl_name_entry *list)
    SWL_SYMBOL(swl_names_publish);

/*
 * Appends a name made at run time to a published table, which must have one writer at a time. If
 * the table is full the name still works, and reads as a placeholder.
 */
SWL_PUBLIC swl_name swl_name_add(void *region, uint32_t table, uint32_t category, const char *text)
    SWL_SYMBOL(swl_name_add);

/* Appends a category likewise. Past SWL_MAX_CATEGORIES it returns the last one. */
SWL_PUBLIC uint32_t swl_category_add(void *region, uint32_t table, const char *text)
    SWL_SYMBOL(swl_category_add);

/* Whether a runner has read that table and chosen its categories. Nothing needs to wait for it. */
SWL_PUBLIC bool swl_runner_ready(void *region, uint32_t table) SWL_SYMBOL(swl_runner_ready);

/* Begins a launch on lane `index`, with the names of `table`. `mode` is a role | SWL_BATCHED. */
SWL_PUBLIC int swl_lane_open(struct swl_lane *lane, void *region, uint32_t index, uint32_t table,
                             uint32_t mode, const char *name) SWL_SYMBOL(swl_lane_open);

/* The same, with the table in which `list` was published, so that it cannot be another image's. */
SWL_PUBLIC int swl_lane_open_list(struct swl_lane *lane, void *region, uint32_t index,
                                  const struct swl_name_entry *list, uint32_t mode,
                                  const char *name) SWL_SYMBOL(swl_lane_open_list);

/* Publishes all that is written. Call it on a batched lane before it may sit idle or hang. */
SWL_PUBLIC void swl_lane_flush(struct swl_lane *lane) SWL_SYMBOL(swl_lane_flush);

/* Answers the runner's clock ping, if there is one. Call it from any idle loop. */
SWL_PUBLIC void swl_lane_poll(struct swl_lane *lane) SWL_SYMBOL(swl_lane_poll);

/* How many nested spans are open, kept or dropped. Take it before setjmp(), for swl_unwind(). */
SWL_PUBLIC uint32_t swl_depth(struct swl_lane *lane) SWL_SYMBOL(swl_depth);

/* Ends spans until `depth` are open. They read as uncertain: they may have been left earlier. */
SWL_PUBLIC void swl_unwind(struct swl_lane *lane, uint32_t depth) SWL_SYMBOL(swl_unwind);

/* Ends the launch. Any core may then open the lane again. Spans still open never end. */
SWL_PUBLIC void swl_lane_close(struct swl_lane *lane) SWL_SYMBOL(swl_lane_close);

/*
 * For a fault handler on the lane's core. Publishes all that is written and stops the lane, with
 * its spans left open. From then on, also after a warm reset, starting the device and opening any
 * lane return SWL_FROZEN, so that the history stays.
 */
SWL_PUBLIC void swl_lane_freeze(struct swl_lane *lane) SWL_SYMBOL(swl_lane_freeze);

/* Lets swl_device_start() succeed again. Call it once the history is saved, or not wanted. */
SWL_PUBLIC void swl_device_thaw(void *region) SWL_SYMBOL(swl_device_thaw);

#ifdef __cplusplus
}
#endif

/* Nested spans. An end closes the innermost open span, and repeats its name. */
SWL_INLINE void swl_begin(struct swl_lane *lane, swl_name name)
{
    swl_lane_mark(lane, SWL_RECORD_BEGIN, 0, name, 0);
}

SWL_INLINE void swl_begin_task(struct swl_lane *lane, swl_name name, uint64_t task)
{
    swl_lane_mark(lane, SWL_RECORD_BEGIN, 1, name, task);
}

SWL_INLINE void swl_end(struct swl_lane *lane, swl_name name)
{
    swl_lane_mark(lane, SWL_RECORD_END, 0, name, 0);
}

/*
 * A leaf: a span inside which nothing is marked on its lane. It costs less, as it is written once,
 * at its end; so a hang inside it is not seen. With a marker inside, it reads as uncertain.
 */
SWL_INLINE void swl_leaf_begin(struct swl_leaf *leaf, struct swl_lane *lane, swl_name name)
{
    swl_leaf_start(leaf, lane, 0, name, 0);
}

SWL_INLINE void swl_leaf_begin_task(struct swl_leaf *leaf, struct swl_lane *lane, swl_name name,
                                    uint64_t task)
{
    swl_leaf_start(leaf, lane, 1, name, task);
}

SWL_INLINE void swl_leaf_end(struct swl_leaf *leaf)
{
    swl_leaf_finish(leaf);
}

/* Spans that may overlap, paired on their lane by name and key. */
SWL_INLINE void swl_begin_keyed(struct swl_lane *lane, swl_name name, uint64_t key)
{
    swl_lane_mark(lane, SWL_RECORD_KEYED_BEGIN, 1, name, key);
}

SWL_INLINE void swl_end_keyed(struct swl_lane *lane, swl_name name, uint64_t key)
{
    swl_lane_mark(lane, SWL_RECORD_KEYED_END, 1, name, key);
}

SWL_INLINE void swl_instant(struct swl_lane *lane, swl_name name)
{
    swl_lane_mark(lane, SWL_RECORD_INSTANT, 0, name, 0);
}

/* A sample of the counter track `name`. */
SWL_INLINE void swl_count(struct swl_lane *lane, swl_name name, int64_t value)
{
    swl_lane_mark(lane, SWL_RECORD_COUNTER, 1, name, (uint64_t)value);
}

/* An arrow from one task to another. Any lane of the device may write it. */
SWL_INLINE void swl_link(struct swl_lane *lane, swl_name name, uint32_t from_lane,
                         uint64_t from_task, uint32_t to_lane, uint64_t to_task)
{
    if (swl_lane_wants(lane, name))
        swl_lane_write_rare(lane, SWL_TAG(SWL_RECORD_LINK, 3, name), swl_port_counter(), from_task,
                            to_task, from_lane | (uint64_t)to_lane << 32);
}

/* A keyed span that any lane of the device may end. The lanes must share their counter. */
SWL_INLINE void swl_begin_shared(struct swl_lane *lane, swl_name name, uint64_t key)
{
    swl_link(lane, name, SWL_SHARED_LANE, key, SWL_SHARED_BEGIN, key);
}

SWL_INLINE void swl_end_shared(struct swl_lane *lane, swl_name name, uint64_t key)
{
    swl_link(lane, name, SWL_SHARED_LANE, key, SWL_SHARED_END, key);
}

/*
 * Gives `name` = `value` to the instant or keyed begin `owner` written just before, or else to the
 * innermost open span `owner`. It is on when its owner's category is.
 */
SWL_INLINE void swl_arg(struct swl_lane *lane, swl_name owner, swl_name name, int64_t value)
{
    if (swl_lane_wants(lane, owner)) {
        struct swl_ticks no_time = { owner & 0xffffu, lane->ticks_high };
        swl_lane_write_rare(lane, SWL_TAG(SWL_RECORD_ARG, 1, name), no_time, (uint64_t)value, 0, 0);
    }
}

/* A span from here to the end of the enclosing block, whichever way that is left. */
#define SWL_SCOPE(lane, name) SWL_SCOPE_(__COUNTER__, swl_scope_open(lane, name, 0, 0))
#define SWL_SCOPE_TASK(lane, name, task) \
    SWL_SCOPE_(__COUNTER__, swl_scope_open(lane, name, 1, task))

/* The same, as a leaf. */
#define SWL_LEAF(lane, name) SWL_LEAF_(__COUNTER__, lane, 0, name, 0)
#define SWL_LEAF_TASK(lane, name, task) SWL_LEAF_(__COUNTER__, lane, 1, name, task)

struct SWL_PAIR swl_scope {
    struct swl_lane *lane;
    swl_name name;
};

SWL_INLINE struct swl_scope swl_scope_open(struct swl_lane *lane, swl_name name, uint32_t count,
                                           uint64_t task)
{
    struct swl_scope scope = { lane, name };
    swl_lane_mark(lane, SWL_RECORD_BEGIN, count, name, task);
    return scope;
}

SWL_INLINE void swl_scope_close(const struct swl_scope *scope)
{
    swl_end(scope->lane, scope->name);
}

#define SWL_JOIN_(a, b) a##b
#ifdef __cplusplus
#ifdef __CUDACC__
#define SWL_GUARD_INLINE_ __forceinline__ __host__ __device__
#else
#define SWL_GUARD_INLINE_ __attribute__((always_inline)) SWL_UNTRACED
#endif

/* Destructors, since device compilers lack the cleanup attribute. */
struct swl_scope_guard {
    struct swl_scope scope;
    SWL_GUARD_INLINE_ ~swl_scope_guard()
    {
        swl_scope_close(&scope);
    }
};
#define SWL_SCOPE_(n, opened) const swl_scope_guard SWL_JOIN_(swl_scope_, n) = { opened }

struct swl_leaf_guard {
    struct swl_leaf leaf;
    SWL_GUARD_INLINE_ swl_leaf_guard(struct swl_lane *lane, uint32_t count, swl_name name,
                                     uint64_t task)
    {
        swl_leaf_start(&leaf, lane, count, name, task);
    }
    SWL_GUARD_INLINE_ ~swl_leaf_guard()
    {
        swl_leaf_end(&leaf);
    }
};
#define SWL_LEAF_(n, ...) swl_leaf_guard SWL_JOIN_(swl_leaf_, n)(__VA_ARGS__)
#elif !defined(SWL_NO_SCOPE)
#define SWL_SCOPE_(n, opened)                                                           \
    __attribute__((cleanup(swl_scope_close), unused)) const struct swl_scope SWL_JOIN_( \
        swl_scope_, n) = (opened)
#define SWL_LEAF_(n, ...)                                                           \
    __attribute__((cleanup(swl_leaf_end))) struct swl_leaf SWL_JOIN_(swl_leaf_, n); \
    swl_leaf_start(&SWL_JOIN_(swl_leaf_, n), __VA_ARGS__)
#endif

SWL_C_END

#endif
