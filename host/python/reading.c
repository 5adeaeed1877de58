#include "python/reading.h"

#include "base/array.h"
#include "timeline/selection/choices.h"

#include <stdatomic.h>

#define CAPSULE "swimlane.reading"

struct swl_python_reading {
    atomic_size_t users;
    SWL_ARRAY(char *) texts; /* the inputs, and then the values that `options` point to */
    size_t input_count;
    struct swl_timeline_options options;
    struct swl_choices choices;
    _Atomic(struct swl_timeline *) spare;
};

struct swl_python_reading *swl_reading_hold(PyObject *capsule)
{
    struct swl_python_reading *self = PyCapsule_GetPointer(capsule, CAPSULE);
    if (self)
        self->users++;
    return self;
}

static void free_reading(struct swl_python_reading *self)
{
    swl_reading_give_back(self, NULL);
    for (size_t i = 0; i < self->texts.count; i++)
        free(self->texts.items[i]);
    free(self->texts.items);
    free(self);
}

void swl_reading_release(struct swl_python_reading *self)
{
    if (self && !--self->users)
        free_reading(self);
}

int swl_reading_take(struct swl_python_reading *self, struct swl_timeline **out,
                     struct swl_error *error)
{
    if ((*out = atomic_exchange(&self->spare, NULL)))
        return 0;
    return swl_timeline_open((const char *const *)self->texts.items, self->input_count,
                             &self->options, out, error);
}

void swl_reading_give_back(struct swl_python_reading *self, struct swl_timeline *timeline)
{
    struct swl_timeline *other = atomic_exchange(&self->spare, timeline);
    if (other)
        swl_timeline_close(other);
}

PyObject *swl_list_findings(const struct swl_timeline *timeline)
{
    PyObject *list = PyList_New((Py_ssize_t)timeline->finding_count);
    for (size_t i = 0; list && i < timeline->finding_count; i++) {
        PyObject *text = swl_python_text(timeline->findings[i].text);
        if (!text || PyList_SetItem(list, (Py_ssize_t)i, text) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static const char *keep(struct swl_python_reading *self, const char *text)
{
    char **place = swl_array_push(&self->texts);
    if (place && (*place = strdup(text)))
        return *place;
    PyErr_NoMemory();
    return NULL;
}

static bool take_inputs(struct swl_python_reading *self, PyObject *inputs)
{
    const char *path;
    for (; self->input_count < (size_t)PyList_Size(inputs); self->input_count++)
        if (!PyArg_Parse(PyList_GetItem(inputs, (Py_ssize_t)self->input_count), "y", &path) ||
            !keep(self, path))
            return false;
    return true;
}

static bool take_choices(struct swl_python_reading *self, PyObject *pairs)
{
    struct swl_error error;
    const char *option, *value;
    for (Py_ssize_t i = 0; i < PyList_Size(pairs); i++) {
        if (!PyArg_ParseTuple(PyList_GetItem(pairs, i), "ss", &option, &value) ||
            !(value = keep(self, value)))
            return false;
        if (swl_choose(&self->choices, &self->options, option, value, &error) < 0)
            return swl_python_raise(&error);
    }
    return true;
}

static void release_capsule(PyObject *capsule)
{
    swl_reading_release(PyCapsule_GetPointer(capsule, CAPSULE));
}

static PyObject *make_reading(PyObject *module, PyObject *arguments)
{
    PyObject *inputs, *pairs, *capsule = NULL;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyList_Type, &inputs, &PyList_Type, &pairs))
        return NULL;
    struct swl_python_reading *self = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    self->users = 1;
    self->options.separate_hosts = true; /* each row names its clock */
    if (take_inputs(self, inputs) && take_choices(self, pairs))
        capsule = PyCapsule_New(self, CAPSULE, release_capsule);
    if (!capsule)
        free_reading(self);
    return capsule;
}

/* Opens the inputs, and returns their warnings. */
static PyObject *open_reading(PyObject *module, PyObject *capsule)
{
    struct swl_timeline *timeline;
    struct swl_error error;
    struct swl_python_reading *self = PyCapsule_GetPointer(capsule, CAPSULE);
    (void)module;
    if (!self)
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    int rc = swl_reading_take(self, &timeline, &error);
    PyEval_RestoreThread(state);
    if (rc < 0)
        return swl_python_raise(&error);
    PyObject *findings = swl_list_findings(timeline);
    swl_reading_give_back(self, timeline);
    return findings;
}

static PyMethodDef functions[] = {
    { "reading", make_reading, METH_VARARGS, NULL },
    { "reading_open", open_reading, METH_O, NULL },
    { 0 },
};

int swl_python_add_reading(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
