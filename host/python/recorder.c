/* The recorder behind swimlane.record(), with a region for the process's own spans. */
#include "python/lanes.h"

#include "base/array.h"
#include "base/quantity.h"
#include "job/environment.h"
#include "job/host_region.h"
#include "record/embedded.h"
#include "record/launcher/expand.h"
#include "record/launcher/launcher.h"

#include <unistd.h>

#define CAPSULE "swimlane.recorder"
#define MOST_WARNINGS 100

struct recording {
    struct swl_recorder *recorder;
    struct swl_host_region *region;
    pid_t owner;
    SWL_ARRAY(char *) warnings; /* the recorder's thread's, until it is joined */
};

static struct recording *recording_of(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, CAPSULE);
}

struct swl_recorder *swl_python_recorder(PyObject *capsule)
{
    struct recording *self = recording_of(capsule);
    if (self && !self->recorder)
        PyErr_SetString(PyExc_ValueError, "the recording has ended");
    return self ? self->recorder : NULL;
}

static void keep_warning(void *context, const char *message)
{
    struct recording *self = context;
    char **place = self->warnings.count < MOST_WARNINGS ? swl_array_push(&self->warnings) : NULL;
    if (place && !(*place = strdup(message)))
        self->warnings.count--;
}

/* A forked child has the recorder's memory, but neither its thread nor the right to its file. */
static void close_recording(struct recording *self)
{
    if (self->owner == getpid()) {
        swl_recorder_close(self->recorder);
        swl_host_region_close(self->region);
    }
    self->recorder = NULL;
    self->region = NULL;
}

static void free_recording(PyObject *capsule)
{
    struct recording *self = recording_of(capsule);
    close_recording(self);
    for (size_t i = 0; i < self->warnings.count; i++)
        free(self->warnings.items[i]);
    free(self->warnings.items);
    free(self);
}

/* `labels` is a tuple of bytes, which the result points into. */
static const char **list_labels(PyObject *labels)
{
    Py_ssize_t count = PyTuple_Size(labels);
    const char **list = calloc((size_t)count + 1, sizeof *list);
    for (Py_ssize_t i = 0; list && i < count; i++)
        list[i] = PyBytes_AsString(PyTuple_GetItem(labels, i));
    return list;
}

static int open_expanded(const char *pattern, const struct swl_recorder_options *options,
                         struct swl_recorder **recorder, struct swl_error *error)
{
    struct swl_launch launch;
    char *path;
    swl_launch_read(&launch, &(struct swl_warner){ 0 });
    int32_t rank = options->world_size ? (int32_t)options->rank : launch.rank;
    int rc = swl_expand(pattern, rank, launch.local_rank, &path, error);
    if (!rc) {
        swl_make_ranks_folders(pattern, path);
        rc = swl_recorder_open(path, options, recorder, error);
    }
    free(path);
    return rc;
}

static PyObject *recorder_open(PyObject *module, PyObject *arguments)
{
    struct swl_recorder_options options = { .size = sizeof options, .warn = keep_warning };
    struct swl_error error;
    const char *pattern, *keep;
    int force, block;
    PyObject *labels;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "yppzzO!zII", &pattern, &force, &block, &keep,
                          &options.categories, &PyTuple_Type, &labels, &options.run_id,
                          &options.rank, &options.world_size))
        return NULL;
    if (keep && (!swl_parse_size(keep, &options.keep_bytes) || !options.keep_bytes)) {
        swl_error_set(&error, SWL_ERROR_ARGUMENT, "keep: '%s' is no size; write it like 64M", keep);
        return swl_python_raise(&error);
    }
    struct recording *self = calloc(1, sizeof *self);
    PyObject *capsule = self ? PyCapsule_New(self, CAPSULE, free_recording) : NULL;
    if (!capsule) {
        free(self);
        return PyErr_NoMemory();
    }
    const char **list = list_labels(labels);
    self->owner = getpid();
    options.context = self;
    options.labels = list;
    options.flags =
        SWL_RECORDER_THREAD | (force ? SWL_RECORDER_FORCE : 0) | (block ? SWL_RECORDER_BLOCK : 0);
    int rc =
        list ? open_expanded(pattern, &options, &self->recorder, &error) : swl_fail_memory(&error);
    free(list);
    if (rc < 0)
        Py_CLEAR(capsule);
    return capsule ? capsule : swl_python_raise(&error);
}

/* The caller keeps the memory alive until the stop. */
static PyObject *recorder_add(PyObject *module, PyObject *arguments)
{
    struct swl_source source = { .size = sizeof source };
    struct swl_layout layout = { 0 };
    struct swl_recorder *recorder;
    struct swl_error error;
    unsigned long long address, bytes;
    PyObject *capsule;
    int device_memory;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "OsKKpII", &capsule, &source.name, &address, &bytes,
                          &device_memory, &layout.lanes, &layout.ring_bytes) ||
        !(recorder = swl_python_recorder(capsule)))
        return NULL;
    source.memory = (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    source.bytes = bytes;
    source.flags = device_memory ? SWL_SOURCE_DEVICE_MEMORY : 0;
    source.layout = layout.lanes || layout.ring_bytes ? &layout : NULL;
    if (swl_recorder_add(recorder, &source, &error) < 0)
        return swl_python_raise(&error);
    Py_RETURN_NONE;
}

static void close_dead_lanes(void *region)
{
    swl_host_region_reap(region, false);
}

static int start(struct recording *self, const struct swl_layout *layout, const char *categories,
                 struct swl_error *error)
{
    struct swl_region_header header;
    if (!swl_layout_plan(layout, &header))
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "lanes=%u, ring_bytes=%u: give 1 to %u lanes, and a power of two from 4096",
                        layout->lanes, layout->ring_bytes, SWL_MAX_LANES);
    int rc = swl_host_region_create(layout, &self->region, error);
    if (rc < 0)
        return rc;
    struct swl_host_source source = { self->region->memory, self->region->bytes, *layout,
                                      close_dead_lanes, self->region };
    if ((rc = swl_recorder_add_host(self->recorder, &source, error)) < 0 ||
        (rc = swl_recorder_start(self->recorder, error)) < 0)
        return rc;
    return swl_host_region_announce(self->region, categories, error);
}

/* Returns the capture's path, and what announces the region to this process and its children. */
static PyObject *recorder_start(PyObject *module, PyObject *arguments)
{
    struct swl_layout layout = swl_host_layout;
    struct swl_error error;
    unsigned lanes, ring_bytes;
    const char *categories;
    PyObject *capsule;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "OzII", &capsule, &categories, &lanes, &ring_bytes) ||
        !swl_python_recorder(capsule))
        return NULL;
    struct recording *self = recording_of(capsule);
    layout.lanes = lanes ?: layout.lanes;
    layout.ring_bytes = ring_bytes ?: layout.ring_bytes;
    if (start(self, &layout, categories, &error) < 0) {
        close_recording(self);
        return swl_python_raise(&error);
    }
    return Py_BuildValue("ys", swl_recorder_path(self->recorder), getenv(SWL_HOST_REGION_VARIABLE));
}

static PyObject *recorder_stop(PyObject *module, PyObject *capsule)
{
    struct swl_error error;
    (void)module;
    struct swl_recorder *recorder = swl_python_recorder(capsule);
    if (!recorder)
        return NULL;
    struct recording *self = recording_of(capsule), stopping = *self;
    self->recorder = NULL;
    self->region = NULL;
    PyThreadState *state = PyEval_SaveThread();
    int rc = stopping.owner == getpid() ? swl_recorder_stop(recorder, &error) : 0;
    close_recording(&stopping);
    PyEval_RestoreThread(state);
    return rc < 0 ? swl_python_raise(&error) : Py_NewRef(Py_None);
}

/* Call it after the stop. */
static PyObject *recorder_warnings(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct recording *self = recording_of(capsule);
    PyObject *list = self ? PyList_New((Py_ssize_t)self->warnings.count) : NULL;
    for (size_t i = 0; list && i < self->warnings.count; i++) {
        PyObject *text = swl_python_text(self->warnings.items[i]);
        if (!text || PyList_SetItem(list, (Py_ssize_t)i, text) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *follow_environment(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    swl_lanes_move();
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    { "recorder_open", recorder_open, METH_VARARGS, NULL },
    { "recorder_add", recorder_add, METH_VARARGS, NULL },
    { "recorder_start", recorder_start, METH_VARARGS, NULL },
    { "recorder_stop", recorder_stop, METH_O, NULL },
    { "recorder_warnings", recorder_warnings, METH_O, NULL },
    { "follow_environment", follow_environment, METH_NOARGS, NULL },
    { 0 },
};

int swl_python_add_recorder(PyObject *module)
{
    if (PyModule_AddStringConstant(module, "REGION_VARIABLE", SWL_HOST_REGION_VARIABLE) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
