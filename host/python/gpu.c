/* The extension's calls for swimlane.gpu: a GPU of a recording, whose buffers Python brings. */
#include "python/module.h"

#include "base/host_clock.h"
#include "gpu/collect.h"

#include <stdlib.h>
#include <string.h>

#define CAPSULE "swimlane.gpu"
#define LAUNCH_CAPSULE "swimlane.gpu.launch"

struct list {
    struct list *next;
    struct swl_name_entry entries[];
};

struct session {
    PyObject *recorder; /* owns `gpu` */
    struct swl_gpu *gpu;
    struct list *lists; /* the recorder reads them until its stop, so the recording pins this */
};

static PyObject *result(int rc, const struct swl_error *error)
{
    return rc < 0 ? swl_python_raise(error) : Py_NewRef(Py_None);
}

static void free_session(PyObject *capsule)
{
    struct session *session = PyCapsule_GetPointer(capsule, CAPSULE);
    Py_XDECREF(session->recorder);
    for (struct list *list; (list = session->lists); free(list)) {
        session->lists = list->next;
        for (const struct swl_name_entry *entry = list->entries; entry->text; entry++)
            free((void *)entry->text);
    }
    free(session);
}

/* A converter for "O&". */
static int open_session(PyObject *capsule, void *to)
{
    struct session *session = *(struct session **)to = PyCapsule_GetPointer(capsule, CAPSULE);
    return session && swl_python_recorder(session->recorder);
}

static int launch_buffer(PyObject *capsule, void *to)
{
    return (*(struct swl_gpu_buffer **)to = PyCapsule_GetPointer(capsule, LAUNCH_CAPSULE)) != NULL;
}

static PyObject *gpu_add(PyObject *module, PyObject *arguments)
{
    PyObject *owner;
    struct swl_recorder *recorder;
    const char *name;
    unsigned long long hz;
    struct swl_error error;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "OsK", &owner, &name, &hz) ||
        !(recorder = swl_python_recorder(owner)))
        return NULL;
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(session, CAPSULE, free_session);
    if (!capsule) {
        free(session);
        return NULL;
    }
    session->recorder = Py_NewRef(owner);
    if (swl_gpu_add_driverless(recorder, name, hz, &session->gpu, &error) == 0)
        return capsule;
    Py_DECREF(capsule);
    return swl_python_raise(&error);
}

/* Takes a tuple of (category, text), and gives the list for gpu_begin(). */
static PyObject *gpu_list(PyObject *module, PyObject *arguments)
{
    struct session *session;
    PyObject *entries;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&O!", open_session, &session, &PyTuple_Type, &entries))
        return NULL;
    Py_ssize_t count = PyTuple_Size(entries);
    struct list *list = calloc(1, sizeof *list + ((size_t)count + 1) * sizeof *list->entries);
    if (!list)
        return PyErr_NoMemory();
    list->next = session->lists;
    session->lists = list;
    for (Py_ssize_t i = 0; i < count; i++) {
        const char *text;
        if (!PyArg_ParseTuple(PyTuple_GetItem(entries, i), "Is", &list->entries[i].category, &text))
            return NULL;
        if (!(list->entries[i].text = strdup(text)))
            return PyErr_NoMemory();
    }
    return PyCapsule_New(list->entries, CAPSULE ".list", NULL);
}

static void free_buffer(PyObject *capsule)
{
    free(PyCapsule_GetPointer(capsule, LAUNCH_CAPSULE));
}

static PyObject *gpu_begin(PyObject *module, PyObject *arguments)
{
    struct session *session;
    struct swl_gpu_kernel kernel = { .size = sizeof kernel };
    unsigned long long blocks, buffer_bytes;
    PyObject *list;
    struct swl_error error;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&sOKIIK", open_session, &session, &kernel.name, &list,
                          &blocks, &kernel.groups, &kernel.markers, &buffer_bytes) ||
        !(kernel.names = PyCapsule_GetPointer(list, CAPSULE ".list")))
        return NULL;
    kernel.blocks = blocks;
    kernel.buffer_bytes = buffer_bytes;
    struct swl_gpu_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(buffer, LAUNCH_CAPSULE, free_buffer);
    if (!capsule) {
        free(buffer);
        return NULL;
    }
    if (swl_gpu_launch_begin(session->gpu, &kernel, NULL, buffer, &error) < 0) {
        Py_DECREF(capsule);
        return swl_python_raise(&error);
    }
    const struct swl_gpu_shape *shape = &buffer->shape;
    return Py_BuildValue("NIIII", capsule, shape->runs, shape->shift, shape->groups,
                         shape->records);
}

static PyObject *gpu_end(PyObject *module, PyObject *arguments)
{
    struct session *session;
    struct swl_gpu_buffer *buffer;
    struct swl_error error;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&O&", open_session, &session, launch_buffer, &buffer))
        return NULL;
    return result(swl_gpu_launch_end(session->gpu, buffer, &error), &error);
}

static PyObject *gpu_collect(PyObject *module, PyObject *arguments)
{
    struct session *session;
    struct swl_gpu_buffer *buffer;
    const char *data;
    Py_ssize_t bytes;
    struct swl_error error;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&O&y#", open_session, &session, launch_buffer, &buffer,
                          &data, &bytes))
        return NULL;
    return result(swl_gpu_collect(session->gpu, buffer, data, (size_t)bytes, &error), &error);
}

static PyObject *gpu_tell_clock(PyObject *module, PyObject *arguments)
{
    struct session *session;
    unsigned long long ticks;
    long long after_ns, by_ns;
    unsigned step_ticks;
    struct swl_error error;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&KLLI", open_session, &session, &ticks, &after_ns, &by_ns,
                          &step_ticks))
        return NULL;
    struct swl_fact fact = { { ticks }, { after_ns }, { by_ns }, SWL_FACT_POLL };
    return result(swl_gpu_tell_clock(session->gpu, &fact, step_ticks, &error), &error);
}

static PyObject *gpu_now_ns(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return PyLong_FromLongLong(swl_host_now().ns);
}

int swl_python_add_gpu(PyObject *module)
{
    static PyMethodDef methods[] = {
        { "gpu_add", gpu_add, METH_VARARGS, NULL },
        { "gpu_list", gpu_list, METH_VARARGS, NULL },
        { "gpu_begin", gpu_begin, METH_VARARGS, NULL },
        { "gpu_end", gpu_end, METH_VARARGS, NULL },
        { "gpu_collect", gpu_collect, METH_VARARGS, NULL },
        { "gpu_tell_clock", gpu_tell_clock, METH_VARARGS, NULL },
        { "gpu_now_ns", gpu_now_ns, METH_NOARGS, NULL },
        { 0 },
    };
    return PyModule_AddFunctions(module, methods);
}
