/* span(), instant(), count(), and requests to the runner. */
#include "python/frames.h"
#include "python/request.h"

#include "base/array.h"
#include "swimlane_host.h"

#define NO_ENTRY SIZE_MAX

struct entry {
    struct swl_opening opening;
    const void *frame;
};

/* One object may be entered many times at once: by recursion, by threads, or as a decorator. */
struct span {
    PyObject base;
    struct swl_request request;
    bool overlaps;
    size_t entry_count, unrecorded;
    struct entry first;
    SWL_ARRAY(struct entry) later;
};

static PyTypeObject *span_type;
static struct span *spare; /* the memory of the last one freed, since the next is soon made */

static struct entry *entry_at(struct span *span, size_t place)
{
    return place ? &span->later.items[place - 1] : &span->first;
}

static PyObject *call_marking(const char *function, PyObject *span, PyObject *argument)
{
    PyObject *module = PyImport_ImportModule("swimlane._marking");
    PyObject *result = module ? PyObject_CallMethod(module, function, "OO", span, argument) : NULL;
    Py_XDECREF(module);
    return result;
}

static PyObject *make_span(PyObject *module, PyObject *const *values, Py_ssize_t count,
                           PyObject *keywords)
{
    (void)module;
    if (count == 1 && !keywords && !PyUnicode_CheckExact(*values) && PyCallable_Check(*values))
        return call_marking("decorate", Py_None, *values);
    struct span *span = spare ? spare : PyObject_Malloc(sizeof *span);
    spare = NULL;
    if (!span)
        return PyErr_NoMemory();
    PyObject_Init(&span->base, span_type);
    span->overlaps = false;
    span->entry_count = span->unrecorded = span->later.capacity = 0;
    span->later.items = NULL;
    if (!swl_request_read(&span->request, values, count, keywords))
        Py_CLEAR(span);
    return (PyObject *)span;
}

static PyObject *make_overlapping_span(PyObject *module, PyObject *const *values, Py_ssize_t count,
                                       PyObject *keywords)
{
    PyObject *span = make_span(module, values, count, keywords);
    if (span && Py_IS_TYPE(span, span_type))
        ((struct span *)span)->overlaps = true;
    return span;
}

static void free_span(PyObject *self)
{
    struct span *span = (struct span *)self;
    swl_request_free(&span->request);
    if (span->later.items)
        free(span->later.items);
    if (spare)
        PyObject_Free(spare);
    spare = span;
    Py_DECREF((PyObject *)span_type);
}

static PyObject *enter(PyObject *self, PyObject *unused)
{
    struct span *span = (struct span *)self;
    const struct swl_request *request = &span->request;
    struct swl_request_names names;
    (void)unused;
    if (!swl_lanes_on) {
        span->unrecorded++;
        return Py_NewRef(self);
    }
    /* These two may run Python, and so let other threads in. What follows them does not. */
    struct swl_caller caller = swl_find_caller();
    struct swl_lane *lane = swl_lanes_own();
    if (!swl_request_name(request, &names))
        return NULL;
    if (!swl_array_reserve(&span->later, span->entry_count))
        return PyErr_NoMemory();
    struct entry *entry = entry_at(span, span->entry_count++);
    entry->frame = caller.frame;
    entry->opening = swl_lanes_begin(names.own, request->has_task ? &request->task : NULL,
                                     span->overlaps || caller.suspends);
    swl_request_write_arguments(request, &names, lane);
    return Py_NewRef(self);
}

/* The latest that this frame made; else an unrecorded one; else this thread's, or anybody's. */
static size_t find_entry(struct span *span)
{
    if (span->entry_count + span->unrecorded <= 1 || !span->entry_count)
        return span->entry_count ? 0 : NO_ENTRY;
    const void *frame = swl_find_caller().frame;
    for (size_t place = span->entry_count; place--;)
        if (entry_at(span, place)->frame == frame)
            return place;
    if (span->unrecorded || !span->entry_count)
        return NO_ENTRY;
    for (size_t place = span->entry_count; place--;)
        if (entry_at(span, place)->opening.thread == swl_lanes_own_serial())
            return place;
    return span->entry_count - 1;
}

static PyObject *leave(PyObject *self, PyObject *const *values, Py_ssize_t count)
{
    struct span *span = (struct span *)self;
    (void)values, (void)count;
    size_t place = find_entry(span);
    if (place == NO_ENTRY) {
        span->unrecorded -= span->unrecorded > 0;
        Py_RETURN_NONE;
    }
    swl_lanes_end(entry_at(span, place)->opening);
    for (span->entry_count--; place < span->entry_count; place++)
        *entry_at(span, place) = *entry_at(span, place + 1);
    Py_RETURN_NONE;
}

/* A decorated function holds its span, and Dask and others pickle such functions whole. */
static PyObject *reduce(PyObject *self, PyObject *unused)
{
    (void)unused;
    PyObject *description = swl_request_describe(&((struct span *)self)->request);
    PyObject *recipe = description ? call_marking("reduce", self, description) : NULL;
    Py_XDECREF(description);
    return recipe;
}

static PyObject *copy(PyObject *self, PyObject *unused)
{
    const struct span *span = (struct span *)self;
    (void)unused;
    struct span *twin = (struct span *)make_span(NULL, &span->request.text, 1, NULL);
    if (twin && !swl_request_copy(&twin->request, &span->request))
        Py_CLEAR(twin);
    return (PyObject *)twin;
}

static PyObject *decorate(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    PyObject *function;
    (void)keywords;
    return PyArg_ParseTuple(arguments, "O:span", &function)
               ? call_marking("decorate", self, function)
               : NULL;
}

static bool write_instant(const struct swl_request *request)
{
    struct swl_request_names names;
    if (request->has_task) {
        PyErr_SetString(PyExc_TypeError, "an instant has no task; call that argument otherwise");
        return false;
    }
    struct swl_lane *lane = swl_lanes_on ? swl_lanes_own() : NULL;
    if (!lane)
        return true;
    if (!swl_request_name(request, &names))
        return false;
    swl_instant(lane, names.own);
    swl_request_write_arguments(request, &names, lane);
    return true;
}

static PyObject *instant(PyObject *module, PyObject *const *values, Py_ssize_t count,
                         PyObject *keywords)
{
    struct swl_request request;
    (void)module;
    bool done = swl_request_read(&request, values, count, keywords) && write_instant(&request);
    swl_request_free(&request);
    return done ? Py_NewRef(Py_None) : NULL;
}

static PyObject *sample(PyObject *module, PyObject *arguments)
{
    PyObject *text, *number, *category;
    int64_t value;
    swl_name name;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "UOU:count", &text, &number, &category) ||
        !swl_read_whole(text, number, &value))
        return NULL;
    struct swl_lane *lane = swl_lanes_on ? swl_lanes_own() : NULL;
    if (lane && !swl_lanes_name(category, text, &name))
        return NULL;
    if (lane)
        swl_count(lane, name, value);
    Py_RETURN_NONE;
}

static PyObject *is_recording(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return PyBool_FromLong(swl_lanes_on);
}

static PyObject *trigger(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    swl_host_trigger();
    Py_RETURN_NONE;
}

/* It waits with the GIL, or another thread's record() could unmap what it waits on. */
static PyObject *resume(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    swl_host_resume();
    Py_RETURN_NONE;
}

static PyMethodDef span_methods[] = {
    { "__enter__", enter, METH_NOARGS, NULL },
    { "__exit__", SWL_PYTHON_FUNCTION(leave), METH_FASTCALL, NULL },
    { "__reduce__", reduce, METH_NOARGS, NULL },
    { "__copy__", copy, METH_NOARGS, NULL },
    { 0 },
};

static PyType_Slot span_slots[] = {
    { Py_tp_doc, "A context manager and a decorator. span() makes one." },
    { Py_tp_dealloc, free_span },
    { Py_tp_call, decorate },
    { Py_tp_methods, span_methods },
    { 0 },
};

static PyType_Spec span_spec = { "swimlane.Span", sizeof(struct span), 0,
                                 Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE |
                                     Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                 span_slots };

static PyMethodDef functions[] = {
    { "span", SWL_PYTHON_FUNCTION(make_span), METH_FASTCALL | METH_KEYWORDS,
      "span(name, category='python', *, task=None, **arguments)\n--\n\n"
      "A span, for `with` or as a decorator. Its arguments are whole numbers." },
    { "overlapping_span", SWL_PYTHON_FUNCTION(make_overlapping_span), METH_FASTCALL | METH_KEYWORDS,
      "The same, keyed: it need not nest with others." },
    { "instant", SWL_PYTHON_FUNCTION(instant), METH_FASTCALL | METH_KEYWORDS,
      "instant(name, category='python', **arguments)\n--\n\nMarks this moment." },
    { "count", sample, METH_VARARGS, NULL },
    { "is_recording", is_recording, METH_NOARGS, "Whether markers are being recorded." },
    { "trigger", trigger, METH_NOARGS, "Under `record --trigger`, saves a window around now." },
    { "resume", resume, METH_NOARGS, "Under `record --paused`, starts the capture here." },
    { 0 },
};

int swl_python_add_marking(PyObject *module)
{
    if (swl_lanes_start() < 0 || swl_requests_start() < 0 ||
        !(span_type = (PyTypeObject *)PyType_FromSpec(&span_spec)) ||
        PyModule_AddType(module, span_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
