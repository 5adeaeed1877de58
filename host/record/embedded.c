/* The public recorder of swimlane.h: checks what callers pass, and runs the optional thread. */
#include "record/embedded.h"

#include "base/crew.h"
#include "base/sized.h"
#include "capture/format.h"
#include "record/launcher/labels.h"
#include "record/launcher/launcher.h"
#include "transport/callbacks.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KNOWN_RECORDER_FLAGS (SWL_RECORDER_FORCE | SWL_RECORDER_BLOCK | SWL_RECORDER_THREAD)

enum stage {
    ADDING,
    RUNNING,
    STOPPED,
};

struct swl_recorder {
    struct swl_recording *recording;
    enum stage stage;
    bool threaded, has_device;
    pthread_t thread;
    atomic_bool stopping;
    struct swl_host_source host;
    struct swl_error failure; /* of the first poll that failed; the thread's until it is joined */
};

static int read_options(const struct swl_recorder_options *given, struct swl_recorder_options *to,
                        struct swl_error *error)
{
    int rc = given ? swl_copy_sized(to, sizeof *to, given, "swl_recorder_options", error) : 0;
    if (rc < 0)
        return rc;
    if (to->flags & ~(uint64_t)KNOWN_RECORDER_FLAGS)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "struct swl_recorder_options has a flag that is no SWL_RECORDER_*");
    if (to->world_size > SWL_MAX_RANKS || (to->rank && to->rank >= to->world_size))
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "rank %u of %u: set a world size above the rank, and at most %d", to->rank,
                        to->world_size, SWL_MAX_RANKS);
    return 0;
}

static int open_recording(const char *path, const struct swl_recorder_options *options,
                          struct swl_recording **out, struct swl_error *error)
{
    struct swl_recording_options recording = {
        .path = path,
        .force = options->flags & SWL_RECORDER_FORCE,
        .block = options->flags & SWL_RECORDER_BLOCK,
        .keep_bytes = options->keep_bytes,
        .cores = options->flags & SWL_RECORDER_THREAD ? swl_core_count() : 1,
        .meta = { .run_id = options->run_id,
                  .rank = options->world_size ? (int32_t)options->rank : -1,
                  .world_size = options->world_size ? (int32_t)options->world_size : -1,
                  .rank_source = "swl_recorder_options",
                  .categories = options->categories },
        .warner = { options->warn, options->context },
    };
    struct swl_launch launch;
    swl_launch_read(&launch, &recording.warner);
    int rc = swl_launch_complete(&launch, &recording.meta, error);
    for (const char *const *label = options->labels; !rc && label && *label; label++)
        rc = swl_labels_add(&recording.meta.labels, *label, error);
    if (!rc)
        rc = swl_recording_open(&recording, out, error);
    json_decref(recording.meta.labels);
    return rc;
}

int swl_recorder_open(const char *path, const struct swl_recorder_options *options,
                      struct swl_recorder **recorder, struct swl_error *error)
{
    struct swl_recorder_options known = { 0 };
    *recorder = NULL;
    if (!path)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "swl_recorder_open() needs the capture's path");
    int rc = read_options(options, &known, error);
    if (rc < 0)
        return rc;
    struct swl_recorder *self = calloc(1, sizeof *self);
    if (!self)
        return swl_fail_memory(error);
    self->threaded = known.flags & SWL_RECORDER_THREAD;
    if ((rc = open_recording(path, &known, &self->recording, error)) < 0) {
        swl_recorder_close(self);
        return rc;
    }
    *recorder = self;
    return 0;
}

static int expect(const struct swl_recorder *self, enum stage stage, const char *call,
                  struct swl_error *error)
{
    static const char *const states[] = { "has not started", "has started", "has stopped" };
    if (self->stage == stage)
        return 0;
    return swl_fail(error, SWL_ERROR_ARGUMENT,
                    "%s(): the recorder %s; the order is open, add, start, poll, stop, close", call,
                    states[self->stage]);
}

static int read_source(const struct swl_source *given, struct swl_source *to,
                       struct swl_error *error)
{
    int rc = swl_copy_sized(to, sizeof *to, given, "swl_source", error);
    if (rc < 0)
        return rc;
    if (!to->name)
        to->name = "device";
    if (to->flags & ~(uint64_t)SWL_SOURCE_DEVICE_MEMORY)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "%s: a flag is no SWL_SOURCE_*", to->name);
    if (!to->bytes || (to->memory ? to->read || to->write : !to->read || !to->write))
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: give `bytes`, and either `memory` or both `read` and `write`",
                        to->name);
    if (to->layout && !to->layout->lanes)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: the layout has no lanes; give it some, or pass none", to->name);
    return 0;
}

int swl_recorder_add(struct swl_recorder *recorder, const struct swl_source *source,
                     struct swl_error *error)
{
    struct swl_source known;
    struct swl_source_options options = { 0 };
    struct swl_transport *transport;
    int rc;
    if ((rc = expect(recorder, ADDING, __func__, error)) < 0 ||
        (rc = read_source(source, &known, error)) < 0 ||
        (rc = swl_transport_callbacks(&known, &transport, error)) < 0)
        return rc;
    if (known.layout)
        options.layout = *known.layout;
    rc = swl_recording_add(recorder->recording, transport, &options, error);
    recorder->has_device |= !rc;
    return rc;
}

int swl_recorder_add_feed(struct swl_recorder *recorder, struct swl_feed *feed, bool needs_thread,
                          struct swl_error *error)
{
    int rc = expect(recorder, ADDING, "swl_gpu_add", error);
    if (rc == 0 && needs_thread && !recorder->threaded)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "a GPU's buffers are copied by the recorder's thread; open the recorder "
                        "with SWL_RECORDER_THREAD");
    if (rc == 0 && (rc = swl_recording_add_feed(recorder->recording, feed, error)) == 0)
        recorder->has_device = true;
    return rc;
}

int swl_recorder_add_host(struct swl_recorder *recorder, const struct swl_host_source *source,
                          struct swl_error *error)
{
    struct swl_source_options options = { .layout = source->layout, .host_clock = true };
    struct swl_transport *transport;
    int rc;
    if ((rc = expect(recorder, ADDING, __func__, error)) < 0 ||
        (rc = swl_transport_memory("host", source->memory, source->bytes, false, &transport,
                                   error)) < 0 ||
        (rc = swl_recording_add(recorder->recording, transport, &options, error)) < 0)
        return rc;
    recorder->host = *source;
    recorder->has_device = true;
    return 0;
}

const char *swl_recorder_path(const struct swl_recorder *recorder)
{
    return swl_recording_path(recorder->recording);
}

static void tend_host(const struct swl_recorder *self)
{
    if (self->host.tend)
        self->host.tend(self->host.context);
}

static int poll_once(struct swl_recorder *self, int64_t *rest_ns)
{
    if (self->failure.code)
        return self->failure.code;
    tend_host(self);
    return self->failure.code = swl_recording_poll(self->recording, rest_ns, &self->failure);
}

static _Thread_local bool own_thread;

bool swl_recorder_is_own_thread(void)
{
    return own_thread;
}

static void *keep_polling(void *argument)
{
    struct swl_recorder *self = argument;
    int64_t rest_ns;
    own_thread = true;
    pthread_setname_np(pthread_self(), "swimlane");
    while (!self->stopping && !poll_once(self, &rest_ns))
        if (rest_ns)
            nanosleep(&(struct timespec){ rest_ns / 1000000000, rest_ns % 1000000000 }, NULL);
    return NULL;
}

/* The thread takes none of the program's signals, and SIGXFSZ becomes a failed write. */
static int start_thread(struct swl_recorder *self, struct swl_error *error)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int cause = pthread_create(&self->thread, NULL, keep_polling, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!cause)
        return 0;
    self->threaded = false;
    return swl_fail(error, SWL_ERROR_SYSTEM,
                    "cannot start the recorder's thread: %s; call swl_recorder_poll() instead",
                    strerror(cause));
}

int swl_recorder_start(struct swl_recorder *recorder, struct swl_error *error)
{
    int rc = expect(recorder, ADDING, __func__, error);
    if (rc < 0)
        return rc;
    if (!recorder->has_device)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "there is nothing to record; call swl_recorder_add() first");
    rc = swl_recording_start(recorder->recording, error);
    recorder->stage = rc < 0 ? STOPPED : RUNNING;
    return !rc && recorder->threaded ? start_thread(recorder, error) : rc;
}

int swl_recorder_poll(struct swl_recorder *recorder, int64_t *rest_ns, struct swl_error *error)
{
    int64_t unwanted;
    int rc = expect(recorder, RUNNING, __func__, error);
    if (rc < 0)
        return rc;
    if (recorder->threaded)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "swl_recorder_poll(): with SWL_RECORDER_THREAD the recorder polls itself");
    if ((rc = poll_once(recorder, rest_ns ? rest_ns : &unwanted)) < 0)
        *error = recorder->failure;
    return rc;
}

int swl_recorder_stop(struct swl_recorder *recorder, struct swl_error *error)
{
    struct swl_recording_progress progress;
    int rc = expect(recorder, RUNNING, __func__, error);
    if (rc < 0)
        return rc;
    recorder->stage = STOPPED;
    recorder->stopping = true;
    if (recorder->threaded)
        pthread_join(recorder->thread, NULL);
    if (recorder->failure.code) {
        *error = recorder->failure;
        return error->code;
    }
    tend_host(recorder);
    if ((rc = swl_recording_finish(recorder->recording, "stopped", -1, error)) < 0)
        return rc;
    swl_recording_progress(recorder->recording, &progress);
    if (progress.vanished)
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "a device vanished; the capture is complete, and says which and when");
    return 0;
}

void swl_recorder_close(struct swl_recorder *recorder)
{
    struct swl_error unheard;
    if (!recorder)
        return;
    if (recorder->stage == RUNNING)
        swl_recorder_stop(recorder, &unheard);
    swl_recording_close(recorder->recording);
    free(recorder);
}
