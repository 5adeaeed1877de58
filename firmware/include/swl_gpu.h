/*
 * The collector for GPU kernels: CUDA, HIP and OpenCL C 1.2. Under NVRTC, hipRTC and OpenCL it
 * needs no other file. swimlane_gpu.h is the host's side, and docs/gpu.md the manual.
 *
 *   __global__ void kernel(float *data, SWL_GPU_BUFFER(trace))
 *   {
 *       struct swl_gpu_lane lane;
 *       swl_gpu_open_block(&lane, trace);
 *       swl_gpu_begin_task(&lane, MATMUL, tile);
 *       ...
 *       swl_gpu_end(&lane, MATMUL);
 *       swl_gpu_close(&lane);
 *   }
 *
 * Define before including it:
 *   SWL_GPU_NEWEST    a full slot keeps its newest markers, and not its first
 *   SWL_GPU_WATCH     each marker is also stored where the host sees it while the kernel runs
 *   SWL_DISABLE       every marker is compiled out
 *   SWL_GPU_CLOCK()   a 64-bit counter that the whole device shares, in place of the usual one
 *   SWL_GPU_SM()      the number of the processor on which the caller runs, likewise
 */
#ifndef SWL_GPU_H
#define SWL_GPU_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#define SWL_GPU_OPENCL_
typedef ulong swl_gpu_word;
#else
typedef unsigned long long swl_gpu_word;
#endif

#if defined(SWL_GPU_OPENCL_) || defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
/* A list's constants alone. Its table is made where the host compiles the same list. */
/* clang-format off */
#define SWL_NAMES(table, LIST) enum { LIST(SWL_NO_CATEGORY_, SWL_NAME_NUMBER_) table##_names_ }
/* clang-format on */
#define SWL_NO_CATEGORY_(id, text)
#define SWL_NAME_NUMBER_(id, category, text) id,
#else
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#include "swl_collector.h"
#endif

/*
 * A buffer is an array of slots, zeroed before each launch. A slot has one writer: it is so many
 * records, and then a header. A record is a stamp and, if its kind has one, a value.
 *
 *   stamp = the clock + (name << 48 | kind << 44)
 *
 * A sum costs one instruction. The reader takes the header's clock off, and has the three apart.
 */
#define SWL_GPU_RECORD_BYTES 16u
#define SWL_GPU_HEADER_BYTES 64u
#define SWL_GPU_TICK_BITS 44
#define SWL_GPU_MOST_DROPPED 0x7ffffff0 /* a slot's count stops here */
#define SWL_GPU_DROPS 0x53570001u
#define SWL_GPU_WRAPS 0x53570002u

enum swl_gpu_kind {
    SWL_GPU_BEGIN = 1,
    SWL_GPU_BEGIN_TASK,
    SWL_GPU_END,
    SWL_GPU_INSTANT,
    SWL_GPU_COUNTER,
};

struct swl_gpu_header {
    /* Written at the opening. */
    swl_gpu_word opened_ticks;
    unsigned mode; /* SWL_GPU_DROPS or SWL_GPU_WRAPS; 0 = nobody opened the slot */
    unsigned sm;
    unsigned block, blocks; /* its place in the grid, with x running fastest, and the grid's size */
    unsigned groups;        /* in each block */
    unsigned unused;
    /* Written at the close. */
    swl_gpu_word closed_ticks; /* 0 = it never was */
    int at;                    /* as in the lane */
    unsigned laps;             /* likewise */
};

/*
 * A slot's watch, in memory that the host sees: the first half of the header, and then the latest
 * record at each depth. So the leading begins are the open spans. The last takes all deeper ones.
 */
#define SWL_GPU_WATCH_BYTES 256u
#define SWL_GPU_WATCH_DEPTH 14u

/* Where the clock kernel and the host meet. Each word has one writer, and is 0 until written. */
#define SWL_GPU_ROUNDS 6u
struct swl_gpu_mailbox {
    swl_gpu_word ping;                  /* host: the round that may now be answered */
    swl_gpu_word apart[7];              /* a cache line for each writer */
    swl_gpu_word ticks[SWL_GPU_ROUNDS]; /* kernel: read after that round's ping was seen */
    swl_gpu_word done;                  /* kernel: rounds answered << 32 | the clock's step */
};

struct swl_gpu_shape {
    unsigned runs;    /* a run is 1 << shift blocks, of which one is traced */
    unsigned shift;   /* below 32 */
    unsigned groups;  /* slots of a traced block */
    unsigned records; /* of a slot */
};

#ifndef SWL_GPU_OPENCL_
/* What a kernel takes by value. Zeroed, it traces nothing. */
struct swl_gpu_buffer {
    void *slots, *watch; /* as the kernel addresses them; for OpenCL, each a cl_mem */
    struct swl_gpu_shape shape;
    void *launch; /* the library's */
    swl_gpu_word reserved[3];
};
#endif

#if defined(SWL_GPU_OPENCL_) || defined(__CUDACC__) || defined(__HIP__)

/* What the languages spell differently. */
#ifdef SWL_GPU_OPENCL_
#define SWL_GPU_INLINE static inline __attribute__((always_inline))
#define SWL_GPU_ASM_ __asm__
#define SWL_GPU_GLOBAL __global
#define SWL_GPU_BUFFER(name) \
    __global char *name##_slots, __global char *name##_watch, struct swl_gpu_shape name##_shape
#define SWL_GPU_PARTS_(name) name##_slots, name##_watch, name##_shape
#define SWL_GPU_THREAD_(axis, n) (unsigned)get_local_id(n)
#define SWL_GPU_THREADS_(axis, n) (unsigned)get_local_size(n)
#define SWL_GPU_BLOCK_(axis, n) (unsigned)get_group_id(n)
#define SWL_GPU_BLOCKS_(axis, n) (unsigned)get_num_groups(n)
#else
#define SWL_GPU_INLINE static __device__ inline __attribute__((always_inline))
#define SWL_GPU_ASM_ asm
#define SWL_GPU_GLOBAL
#define SWL_GPU_BUFFER(name) const struct swl_gpu_buffer name
#define SWL_GPU_PARTS_(name) (char *)(name).slots, (char *)(name).watch, (name).shape
#define SWL_GPU_THREAD_(axis, n) threadIdx.axis
#define SWL_GPU_THREADS_(axis, n) blockDim.axis
#define SWL_GPU_BLOCK_(axis, n) blockIdx.axis
#define SWL_GPU_BLOCKS_(axis, n) gridDim.axis
#endif
#define SWL_GPU_INDEX_(at, of) ((at(z, 2) * of(y, 1) + at(y, 1)) * of(x, 0) + at(x, 0))
#define SWL_GPU_COUNT_(of) (of(x, 0) * of(y, 1) * of(z, 2))

#ifdef __HIP__
#define SWL_GPU_WARP_THREADS ((unsigned)warpSize)
#elif !defined(SWL_GPU_WARP_THREADS)
#define SWL_GPU_WARP_THREADS 32u
#endif

#if (defined(__CUDACC__) && !defined(__HIP__)) || defined(__NV_CL_C_VERSION)
#define SWL_GPU_PTX_
#endif

/* The compiler moves no load or store across a reading, so a span holds those written inside it. */
SWL_GPU_INLINE swl_gpu_word swl_gpu_ticks(void)
{
    swl_gpu_word ticks;
#if defined(SWL_GPU_CLOCK)
    ticks = SWL_GPU_CLOCK();
#elif defined(SWL_GPU_PTX_)
    SWL_GPU_ASM_ volatile("mov.u64 %0, %%globaltimer;" : "=l"(ticks) : : "memory");
#elif defined(__GFX11__) || defined(__GFX12__)
    ticks = __builtin_amdgcn_s_sendmsg_rtnl(0x83); /* MSG_RTN_GET_REALTIME */
#elif defined(__AMDGCN__)
    ticks = __builtin_amdgcn_s_memrealtime();
#elif defined(__x86_64__) || defined(__HIP__) /* a CPU runtime, or hipcc's pass for the host */
    ticks = __builtin_readcyclecounter();
#elif defined(__opencl_c_kernel_clock_scope_device)
    ticks = clock_read_device();
#else
#error "Swimlane knows no clock on this device; define SWL_GPU_CLOCK() to read a 64-bit counter"
#endif
    return ticks;
}

SWL_GPU_INLINE unsigned swl_gpu_sm(void)
{
    unsigned sm = 0;
#if defined(SWL_GPU_SM)
    sm = SWL_GPU_SM();
#elif defined(SWL_GPU_PTX_)
    SWL_GPU_ASM_ volatile("mov.u32 %0, %%smid;" : "=r"(sm));
#elif defined(__HIP__)
    sm = __smid();
#elif defined(__x86_64__)
    /* Linux keeps the core's number in the low 12 bits of the third result. */
    SWL_GPU_ASM_ volatile("rdtscp" : "=c"(sm) : : "eax", "edx");
    sm &= 0xfff;
#endif
    return sm;
}

/* Lives in registers. In all threads but a group's first, `header` is null and markers do nothing.
 */
struct swl_gpu_lane {
    SWL_GPU_GLOBAL char *header;
    int at; /* the next record, counted from the header; from 0 on, how many were dropped */
    unsigned laps, records;     /* for SWL_GPU_NEWEST: how often it began again, and how far back */
    SWL_GPU_GLOBAL char *watch; /* for SWL_GPU_WATCH */
    unsigned depth;
#if defined(__cplusplus) && !defined(SWL_GPU_OPENCL_)
    __device__ swl_gpu_lane() : header(0), at(0), laps(0), records(0), watch(0), depth(0)
    {
    }
    __device__ inline ~swl_gpu_lane();
    swl_gpu_lane(const swl_gpu_lane &) = delete;
    swl_gpu_lane &operator=(const swl_gpu_lane &) = delete;
#endif
};

/* One store, which PTX keeps apart from the kernel's own: it can alias none of them. */
SWL_GPU_INLINE void swl_gpu_store_(SWL_GPU_GLOBAL char *at, swl_gpu_word first, swl_gpu_word second)
{
#ifdef SWL_GPU_PTX_
    SWL_GPU_ASM_ volatile("st.global.v2.u64 [%0], {%1, %2};" : : "l"(at), "l"(first), "l"(second));
#else
    typedef swl_gpu_word pair __attribute__((ext_vector_type(2)));
    pair both = { first, second };
    *(SWL_GPU_GLOBAL pair *)at = both;
#endif
}

SWL_GPU_INLINE void swl_gpu_store_word_(SWL_GPU_GLOBAL char *at, swl_gpu_word word)
{
#ifdef SWL_GPU_PTX_
    SWL_GPU_ASM_ volatile("st.global.u64 [%0], %1;" : : "l"(at), "l"(word));
#else
    *(SWL_GPU_GLOBAL swl_gpu_word *)at = word;
#endif
}

/* Volatile, so that it waits in no cache. */
SWL_GPU_INLINE void swl_gpu_show_(SWL_GPU_GLOBAL char *at, swl_gpu_word first, swl_gpu_word second)
{
#ifdef SWL_GPU_PTX_
    SWL_GPU_ASM_ volatile("st.volatile.global.v2.u64 [%0], {%1, %2};"
                          :
                          : "l"(at), "l"(first), "l"(second));
#else
    typedef swl_gpu_word pair __attribute__((ext_vector_type(2)));
    pair both = { first, second };
    *(volatile SWL_GPU_GLOBAL pair *)at = both;
#endif
}

/* The block of a run that is traced. It varies, or a sample could hold one column of a grid alone.
 */
SWL_GPU_INLINE unsigned swl_gpu_chosen_(unsigned run, unsigned shift)
{
    return run << shift | (run * 0x9e3779b1u >> 1) >> (31 - shift);
}

SWL_GPU_INLINE void swl_gpu_open_(struct swl_gpu_lane *lane, SWL_GPU_GLOBAL char *slots,
                                  SWL_GPU_GLOBAL char *watch, struct swl_gpu_shape shape,
                                  unsigned group, unsigned groups, bool leads)
{
    lane->header = lane->watch = 0;
    lane->at = 0;
    lane->records = shape.records;
    lane->laps = lane->depth = 0;
#ifdef SWL_DISABLE
    leads = false;
#endif
#ifdef SWL_GPU_NEWEST
    const swl_gpu_word mode = SWL_GPU_WRAPS;
#else
    const swl_gpu_word mode = SWL_GPU_DROPS;
#endif
    unsigned block = SWL_GPU_INDEX_(SWL_GPU_BLOCK_, SWL_GPU_BLOCKS_), run = block >> shape.shift;
    if (!leads || run >= shape.runs || group >= shape.groups ||
        block != swl_gpu_chosen_(run, shape.shift))
        return;
    unsigned slot = run * shape.groups + group;
    unsigned record_bytes = shape.records * SWL_GPU_RECORD_BYTES;
    swl_gpu_word place = block | (swl_gpu_word)SWL_GPU_COUNT_(SWL_GPU_BLOCKS_) << 32;
    swl_gpu_word where = mode | (swl_gpu_word)swl_gpu_sm() << 32;
    lane->at = -(int)shape.records;
    lane->header = slots + (slot * (record_bytes + SWL_GPU_HEADER_BYTES) + record_bytes);
    swl_gpu_store_word_(lane->header + 16, place);
    swl_gpu_store_word_(lane->header + 24, groups ? groups : shape.groups);
    swl_gpu_store_word_(lane->header + 8, where);
    swl_gpu_word ticks = swl_gpu_ticks();
    swl_gpu_store_word_(lane->header, ticks);
#ifdef SWL_GPU_WATCH
    if (watch) {
        lane->watch = watch + slot * SWL_GPU_WATCH_BYTES;
        swl_gpu_show_(lane->watch + 16, place, 0);
        swl_gpu_show_(lane->watch, ticks, where);
    }
#else
    (void)watch;
#endif
}

SWL_GPU_INLINE void swl_gpu_open_by_width_(struct swl_gpu_lane *lane, SWL_GPU_GLOBAL char *slots,
                                           SWL_GPU_GLOBAL char *watch, struct swl_gpu_shape shape,
                                           unsigned width)
{
    unsigned thread = SWL_GPU_INDEX_(SWL_GPU_THREAD_, SWL_GPU_THREADS_);
    unsigned groups = (SWL_GPU_COUNT_(SWL_GPU_THREADS_) + width - 1) / width;
    swl_gpu_open_(lane, slots, watch, shape, thread / width, groups, thread % width == 0);
}

/*
 * Every thread opens its lane once, in one of these ways, with a buffer that SWL_GPU_BUFFER()
 * declared. A group is the whole block; or so many consecutive warps; or the threads of the
 * caller's choice, of which exactly one `leads`. The leader's markers are the group's.
 */
#define swl_gpu_open_block(lane, buffer)              \
    swl_gpu_open_(lane, SWL_GPU_PARTS_(buffer), 0, 1, \
                  (SWL_GPU_THREAD_(x, 0) | SWL_GPU_THREAD_(y, 1) | SWL_GPU_THREAD_(z, 2)) == 0)
#define swl_gpu_open_warps(lane, buffer, warps) \
    swl_gpu_open_by_width_(lane, SWL_GPU_PARTS_(buffer), (warps)*SWL_GPU_WARP_THREADS)
#define swl_gpu_open_group(lane, buffer, group, leads) \
    swl_gpu_open_(lane, SWL_GPU_PARTS_(buffer), group, 0, leads)

/* Needed in OpenCL, on every way out of the kernel. In C++ the lane's destructor does it. */
SWL_GPU_INLINE void swl_gpu_close(struct swl_gpu_lane *lane)
{
#ifndef SWL_DISABLE
    if (lane->header)
        swl_gpu_store_(lane->header + 32, swl_gpu_ticks(),
                       (unsigned)lane->at | (swl_gpu_word)lane->laps << 32);
#ifdef SWL_GPU_WATCH
    if (lane->watch)
        swl_gpu_show_(lane->watch, 0, 0);
#endif
#endif
    lane->header = lane->watch = 0;
    lane->at = 0;
}

SWL_GPU_INLINE swl_gpu_word swl_gpu_stamp_(unsigned kind, unsigned name)
{
    unsigned tag = (name << 4 | kind) << (SWL_GPU_TICK_BITS - 32);
    swl_gpu_word stamp = swl_gpu_ticks();
#ifdef SWL_GPU_PTX_
    /* Left to itself, the compiler adds to both halves. */
    SWL_GPU_ASM_("{ .reg .b32 low, high; mov.b64 {low, high}, %0; add.u32 high, high, %1;"
                 " mov.b64 %0, {low, high}; }"
                 : "+l"(stamp)
                 : "r"(tag));
    return stamp;
#else
    return stamp + ((swl_gpu_word)tag << 32);
#endif
}

/* `kind` is a constant at every call, so all that depends on it folds away. */
SWL_GPU_INLINE void swl_gpu_mark_(struct swl_gpu_lane *lane, unsigned kind, unsigned name,
                                  swl_gpu_word value)
{
#ifdef SWL_DISABLE
    (void)lane, (void)kind, (void)name, (void)value;
#else
    SWL_GPU_GLOBAL char *record = lane->header + (swl_gpu_word)lane->at * SWL_GPU_RECORD_BYTES;
    if (lane->at < 0 && (kind == SWL_GPU_BEGIN_TASK || kind == SWL_GPU_COUNTER))
        swl_gpu_store_(record, swl_gpu_stamp_(kind, name), value);
    else if (lane->at < 0)
        swl_gpu_store_word_(record, swl_gpu_stamp_(kind, name));
#ifdef SWL_GPU_NEWEST
    bool last = lane->at == -1;
    lane->laps += last;
    lane->at = last ? -(int)lane->records : lane->at + (lane->at < 0);
#else
    lane->at = min(lane->at + 1, SWL_GPU_MOST_DROPPED);
#endif
#ifdef SWL_GPU_WATCH
    lane->depth -= kind == SWL_GPU_END;
    unsigned depth = lane->depth < SWL_GPU_WATCH_DEPTH ? lane->depth : SWL_GPU_WATCH_DEPTH - 1;
    if (lane->watch)
        swl_gpu_show_(lane->watch + (2 + depth) * SWL_GPU_RECORD_BYTES, swl_gpu_stamp_(kind, name),
                      value);
    lane->depth += kind == SWL_GPU_BEGIN || kind == SWL_GPU_BEGIN_TASK;
#endif
#endif
}

/* Nested spans. An end closes the innermost open span, and repeats its name. */
SWL_GPU_INLINE void swl_gpu_begin(struct swl_gpu_lane *lane, unsigned name)
{
    swl_gpu_mark_(lane, SWL_GPU_BEGIN, name, 0);
}

SWL_GPU_INLINE void swl_gpu_begin_task(struct swl_gpu_lane *lane, unsigned name, swl_gpu_word task)
{
    swl_gpu_mark_(lane, SWL_GPU_BEGIN_TASK, name, task);
}

SWL_GPU_INLINE void swl_gpu_end(struct swl_gpu_lane *lane, unsigned name)
{
    swl_gpu_mark_(lane, SWL_GPU_END, name, 0);
}

SWL_GPU_INLINE void swl_gpu_instant(struct swl_gpu_lane *lane, unsigned name)
{
    swl_gpu_mark_(lane, SWL_GPU_INSTANT, name, 0);
}

/* A sample of the counter track `name`. The value is signed. */
#define swl_gpu_count(lane, name, value) \
    swl_gpu_mark_(lane, SWL_GPU_COUNTER, name, (swl_gpu_word)(value))

#if defined(__cplusplus) && !defined(SWL_GPU_OPENCL_)
__device__ inline swl_gpu_lane::~swl_gpu_lane()
{
    swl_gpu_close(this);
}

struct swl_gpu_scope {
    swl_gpu_lane *lane;
    unsigned name;
    __device__ ~swl_gpu_scope()
    {
        swl_gpu_end(lane, name);
    }
};

/* A span from here to the end of the enclosing block. OpenCL C has no way to say that. */
#define SWL_GPU_SCOPE(lane, name) SWL_GPU_SCOPE_(__COUNTER__, lane, name, SWL_GPU_BEGIN, 0)
#define SWL_GPU_SCOPE_TASK(lane, name, task) \
    SWL_GPU_SCOPE_(__COUNTER__, lane, name, SWL_GPU_BEGIN_TASK, task)
#define SWL_GPU_JOIN_(a, b) a##b
#define SWL_GPU_SCOPE_(n, on, what, kind, task)                                      \
    const swl_gpu_scope SWL_GPU_JOIN_(swl_gpu_scope_, n) = { on, (unsigned)(what) }; \
    swl_gpu_mark_(SWL_GPU_JOIN_(swl_gpu_scope_, n).lane, kind,                       \
                  SWL_GPU_JOIN_(swl_gpu_scope_, n).name, task)
#endif

/* The second largest of some steps: they vary, and the largest may hold a preemption. 0 = none. */
SWL_GPU_INLINE unsigned swl_gpu_measure_step_(void)
{
    swl_gpu_word largest = 0, second = 0, before = swl_gpu_ticks();
    for (unsigned reads = 0, steps = 0; reads < 100000 && steps < 12; reads++) {
        swl_gpu_word now = swl_gpu_ticks(), step = now - before;
        swl_gpu_word lesser = step < largest ? step : largest;
        second = lesser > second ? lesser : second;
        largest = step > largest ? step : largest;
        steps += step != 0;
        before = now;
    }
    return (unsigned)second;
}

/* The clock kernel, for one thread. It soon gives up on a host that is not listening. */
SWL_GPU_INLINE void swl_gpu_answer_(volatile SWL_GPU_GLOBAL struct swl_gpu_mailbox *mailbox)
{
    swl_gpu_word round = 0;
    do {
#if defined(SWL_GPU_OPENCL_) && defined(__x86_64__)
        SWL_GPU_ASM_ volatile("lfence" : : : "memory"); /* a CPU would read its counter early */
#endif
        swl_gpu_word ticks = swl_gpu_ticks();
        mailbox->ticks[round++] = ticks;
        for (unsigned reads = 0; round < SWL_GPU_ROUNDS && reads < 4000; reads++)
            if (mailbox->ping == round || swl_gpu_ticks() - ticks > 30000)
                break;
    } while (round < SWL_GPU_ROUNDS && mailbox->ping == round);
    mailbox->done = round << 32 | swl_gpu_measure_step_();
}

/* Of OpenCL sources that are linked into one program, all but one define SWL_GPU_NO_CLOCK_KERNEL.
 */
#if defined(SWL_GPU_OPENCL_) && !defined(SWL_GPU_NO_CLOCK_KERNEL)
__kernel void swl_gpu_clock(volatile __global struct swl_gpu_mailbox *mailbox)
{
    swl_gpu_answer_(mailbox);
}
#endif

#endif /* device code */
#endif
