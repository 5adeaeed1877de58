/*
 * Runs the kernels of kernels.h on whichever runtime it is linked with, and records them.
 *
 *   PROGRAM CAPTURE [KEY=VALUE | SCENARIO]...
 *
 * A key holds for the scenarios after it. It prints what the kernels computed and what the runtime
 * and the host's clock said, for the tests to hold the capture against.
 */
#include "names.h"
#include "runtime.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MOST_STREAMS 16

static struct swl_recorder *recorder;
static struct swl_gpu *gpus[MOST_STREAMS];
static void *streams[MOST_STREAMS];
static unsigned gpu_count;
static char **words; /* the arguments so far, up to `word_count` */
static int word_count;

static const char *text_setting(const char *key)
{
    for (int i = word_count; i-- > 2;)
        if (!strncmp(words[i], key, strlen(key)) && words[i][strlen(key)] == '=')
            return words[i] + strlen(key) + 1;
    return NULL;
}

static unsigned setting(const char *key, unsigned usual)
{
    const char *text = text_setting(key);
    return text ? (unsigned)strtoul(text, NULL, 10) : usual;
}

static void check(int rc, const struct swl_error *error)
{
    if (rc == 0)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static void warn(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "warning: %s\n", message);
}

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000ll + now.tv_nsec;
}

static struct swl_gpu_kernel traced(const char *name, const struct call *call, unsigned groups,
                                    unsigned markers)
{
    return (struct swl_gpu_kernel){ .size = sizeof(struct swl_gpu_kernel),
                                    .name = name,
                                    .names = names,
                                    .blocks = (uint64_t)call->blocks[0] * call->blocks[1],
                                    .groups = setting("groups", groups),
                                    .markers = setting("markers", markers),
                                    .buffer_bytes = setting("buffer_bytes", 0),
                                    .flags = call->kernel == HANG ? SWL_GPU_WATCHED : 0 };
}

static void *launch(unsigned stream, const struct swl_gpu_kernel *kernel, const struct call *call,
                    bool timed)
{
    struct swl_gpu *gpu = gpus[stream % gpu_count];
    struct swl_gpu_buffer buffer;
    struct swl_error error;
    check(swl_gpu_launch_begin(gpu, kernel, streams[stream], &buffer, &error), &error);
    void *timing = runtime_launch(streams[stream], call, &buffer, timed);
    check(swl_gpu_launch_end(gpu, &buffer, &error), &error);
    return timing;
}

static void run(const struct swl_gpu_kernel *kernel, const struct call *call)
{
    long long before_ns = now_ns();
    void *timing = launch(0, kernel, call, true);
    runtime_wait(streams[0]);
    long long after_ns = now_ns();
    unsigned long long timed_ns = runtime_timed_ns(timing);
    printf("ran %lld %lld %llu\n", before_ns, after_ns, timed_ns);
}

static void multiply(void)
{
    unsigned n = setting("n", 256), tiles = n / TILE_SIDE, wrong = 0;
    struct call call = { MULTIPLY, { tiles, tiles }, { TILE_SIDE, TILE_SIDE }, .numbers = { n } };
    float *matrices[3];
    for (int i = 0; i < 3; i++)
        call.memories[i] = runtime_memory(sizeof(float) * n * n, (void **)&matrices[i]);
    for (unsigned i = 0; i < n * n; i++) {
        matrices[0][i] = (float)(i % 7);
        matrices[1][i] = (float)(i % 5) - 2;
    }
    struct swl_gpu_kernel kernel = traced("multiply", &call, 1, 4 * tiles + 2);
    run(&kernel, &call);
    for (unsigned i = 0; i < n * n; i += 13) {
        float sum = 0;
        for (unsigned k = 0; k < n; k++)
            sum += matrices[0][i / n * n + k] * matrices[1][k * n + i % n];
        wrong += sum != matrices[2][i];
    }
    printf("wrong_products %u\n", wrong);
}

static void work_queue(void)
{
    unsigned items = setting("items", 1000), *next;
    struct call call = { WORK_QUEUE, { 4, 1 }, { 64, 1 }, .numbers = { items } };
    struct outcome *outcomes;
    call.memories[0] = runtime_memory(sizeof *next, (void **)&next);
    call.memories[1] = runtime_memory(items * sizeof *outcomes, (void **)&outcomes);
    struct swl_gpu_kernel kernel = traced("work_queue", &call, 2, 6 * items);
    run(&kernel, &call);
    for (unsigned i = 0; i < items; i++)
        printf("item %u %u %u\n", outcomes[i].block, outcomes[i].warp, outcomes[i].steps);
}

static struct call spin_call(void)
{
    unsigned tasks = setting("tasks", 1);
    return (struct call){ SPIN,
                          { setting("blocks", 1), setting("rows", 1) },
                          { 1, 1 },
                          .numbers = { tasks, setting("ticks", 0), setting("odd", 0),
                                       setting("odd_tasks", tasks) } };
}

static void spin(void)
{
    struct call call = spin_call();
    struct swl_gpu_kernel kernel = traced("spin", &call, 1, 0);
    run(&kernel, &call);
}

/* Stream s launches a kernel named for it, whose k-th launch has 1 + k % 5 tasks in each block. */
static void *launch_many(void *argument)
{
    unsigned stream = (unsigned)(uintptr_t)argument;
    struct call call = spin_call();
    char name[32];
    snprintf(name, sizeof name, "stream %u", stream);
    struct swl_gpu_kernel kernel = traced(name, &call, 1, 10);
    for (unsigned k = 0; k < setting("launches", 10); k++) {
        call.numbers[0] = call.numbers[3] = 1 + k % 5;
        launch(stream, &kernel, &call, false);
    }
    runtime_wait(streams[stream]);
    return NULL;
}

static void many(void)
{
    pthread_t threads[MOST_STREAMS];
    unsigned count = setting("streams", 1);
    for (unsigned i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, launch_many, (void *)(uintptr_t)i))
            abort();
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void replays(void)
{
    struct call call = spin_call();
    struct swl_gpu_kernel kernel = traced("replayed", &call, 1, 0);
    struct swl_gpu_buffer buffer;
    struct swl_error error;
    check(swl_gpu_keep(gpus[0], &kernel, &buffer, &error), &error);
    void *graph = runtime_graph(streams[0], &call, &buffer);
    runtime_replay(streams[0], graph); /* one that nobody wraps leaves no trace */
    for (unsigned k = 0; k < setting("launches", 10); k++) {
        check(swl_gpu_replay_begin(gpus[0], &buffer, streams[0], &error), &error);
        runtime_replay(streams[0], graph);
        check(swl_gpu_launch_end(gpus[0], &buffer, &error), &error);
    }
    runtime_wait(streams[0]);
}

/* The kernel hangs until a line comes. At the end of the input, the recording stops around it. */
static void hang(void)
{
    struct call call = {
        HANG, { setting("blocks", 1), 1 }, { 1, 1 }, .numbers = { setting("odd", 0) }
    };
    struct swl_gpu_kernel kernel = traced("hang", &call, 1, 0);
    struct swl_error error;
    volatile unsigned *go;
    call.memories[0] = runtime_memory(sizeof *go, (void **)&go);
    launch(0, &kernel, &call, false);
    if (getchar() == EOF) {
        check(swl_recorder_stop(recorder, &error), &error);
        swl_recorder_close(recorder);
        recorder = NULL;
    }
    *go = 1;
    runtime_wait(streams[0]);
}

static void start(const char *path)
{
    struct swl_recorder_options options = { .size = sizeof options,
                                            .flags = SWL_RECORDER_THREAD | SWL_RECORDER_FORCE |
                                                     (setting("block", 1) ? SWL_RECORDER_BLOCK : 0),
                                            .keep_bytes = setting("keep_bytes", 0),
                                            .categories = text_setting("categories"),
                                            .warn = warn };
    struct swl_gpu_options gpu = { .size = sizeof gpu, .pool_bytes = setting("pool_bytes", 0) };
    struct swl_error error;
    unsigned devices = runtime_start(), count = gpu_count = setting("gpus", 1);
    if (!devices || !count || count > MOST_STREAMS || setting("streams", 1) > MOST_STREAMS)
        abort();
    check(swl_recorder_open(path, &options, &recorder, &error), &error);
    /* Where there are too few, one device stands in for several. */
    for (unsigned i = 0; i < count; i++)
        check(runtime_add(recorder, i % devices, &gpu, &gpus[i], &error), &error);
    for (unsigned i = 0; i < setting("streams", 1); i++)
        streams[i] = runtime_stream(i % count % devices);
    check(swl_recorder_start(recorder, &error), &error);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = { { "multiply", multiply }, { "work_queue", work_queue }, { "spin", spin },
                      { "many", many },         { "replays", replays },       { "hang", hang } };
    struct swl_error error;
    words = argv;
    for (word_count = 2; word_count < argc; word_count++)
        for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
            if (strcmp(argv[word_count], scenarios[i].name) != 0)
                continue;
            if (!gpu_count)
                start(argv[1]);
            scenarios[i].run();
        }
    if (!gpu_count)
        printf("devices %u\n", runtime_start());
    if (recorder)
        check(swl_recorder_stop(recorder, &error), &error);
    swl_recorder_close(recorder);
    return 0;
}
