/* Tables as Arrow streams. A consumer calls one on any thread, with or without the GIL. */
#include "python/conveyor.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CAPSULE "arrow_array_stream"

struct stream {
    const struct swl_table *table;
    struct swl_conveyor *conveyor; /* NULL after the end */
    PyObject *finish;              /* called with the warnings, or with an error's message */
    struct swl_error error;
    bool interrupted;
};

static int get_schema(struct swl_arrow_stream *stream, struct swl_arrow_schema *out)
{
    struct stream *self = stream->owner;
    if (swl_columns_describe(self->table->columns, out))
        return 0;
    (void)swl_fail_memory(&self->error);
    return ENOMEM;
}

static bool is_first_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

static int raise_postponed(void *exception)
{
    PyErr_SetObject((PyObject *)Py_TYPE((PyObject *)exception), exception);
    Py_DECREF((PyObject *)exception);
    return -1;
}

static PyObject *take_exception(void)
{
    PyObject *kind, *value, *trace;
    PyErr_Fetch(&kind, &value, &trace);
    PyErr_NormalizeException(&kind, &value, &trace);
    Py_XDECREF(kind);
    Py_XDECREF(trace);
    return value;
}

/*
 * A stream cannot carry Python's exceptions. So after Ctrl-C it ends early, and the consumer's call
 * raises KeyboardInterrupt as it returns, before anybody has its result. Reading on is an error.
 */
static void postpone(struct stream *self, PyObject *exception)
{
    self->interrupted = true;
    if (Py_AddPendingCall(raise_postponed, exception) < 0) {
        swl_error_set(&self->error, SWL_ERROR_REFUSED, "interrupted by a signal");
        Py_DECREF(exception);
    }
}

/* DuckDB would commit the rows of a stream that ends early. It looks for signals by itself. */
static bool is_duckdb(const void *caller)
{
    Dl_info library;
    return dladdr(caller, &library) && strstr(basename(library.dli_fname), "duckdb");
}

static bool is_interrupted(struct stream *self)
{
    if (!is_first_thread() || !Py_IsInitialized())
        return false;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *exception = PyErr_CheckSignals() ? take_exception() : NULL;
    if (exception)
        postpone(self, exception);
    PyGILState_Release(state);
    return exception;
}

/* A warning that the program has made an error fails the stream. */
static void take_failure(struct stream *self)
{
    bool interrupt = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
    PyObject *exception = take_exception(), *text = PyObject_Repr(exception);
    const char *message = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    if (interrupt)
        postpone(self, Py_NewRef(exception));
    else
        swl_error_set(&self->error, SWL_ERROR_REFUSED, "%s", message ? message : "out of memory");
    PyErr_Clear();
    Py_XDECREF(text);
    Py_DECREF(exception);
}

/* A consumer's threads may outlive Python, and must then keep away from it. */
static void finish(struct stream *self)
{
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *said = self->error.code ? swl_python_text(self->error.message)
                                      : swl_list_findings(swl_conveyor_timeline(self->conveyor));
    PyObject *result = said ? PyObject_CallFunctionObjArgs(self->finish, said, NULL) : NULL;
    if (!result)
        take_failure(self);
    Py_XDECREF(result);
    Py_XDECREF(said);
    PyGILState_Release(state);
}

static int get_next(struct swl_arrow_stream *stream, struct swl_arrow_array *out)
{
    struct stream *self = stream->owner;
    struct swl_arrow_page *page;
    out->release = NULL;
    if (self->interrupted)
        swl_error_set(&self->error, SWL_ERROR_REFUSED,
                      "a signal has cut this stream short; read the table anew");
    bool watching = !is_duckdb(__builtin_return_address(0));
    while (self->conveyor && !(watching && is_interrupted(self))) {
        int rc = swl_conveyor_next(self->conveyor, &page, &self->error);
        if (rc == SWL_DELIVERED_PAGE) {
            swl_page_export(page, out);
            return 0;
        }
        if (rc != SWL_DELIVERED_NOTHING_YET) {
            finish(self);
            break;
        }
    }
    swl_conveyor_close(self->conveyor);
    self->conveyor = NULL;
    return self->error.code ? EIO : 0;
}

static const char *get_last_error(struct swl_arrow_stream *stream)
{
    struct stream *self = stream->owner;
    return self->error.code ? self->error.message : NULL;
}

static int drop(void *object)
{
    Py_DECREF((PyObject *)object);
    return 0;
}

/* A thread that waits for the GIL while Python ends is killed, so others leave it to the first. */
static void release(struct swl_arrow_stream *stream)
{
    struct stream *self = stream->owner;
    swl_conveyor_close(self->conveyor);
    if (Py_IsInitialized() && is_first_thread()) {
        PyGILState_STATE state = PyGILState_Ensure();
        drop(self->finish);
        PyGILState_Release(state);
    } else if (Py_IsInitialized()) {
        Py_AddPendingCall(drop, self->finish);
    }
    free(self);
    stream->release = NULL;
}

static void free_capsule(PyObject *capsule)
{
    struct swl_arrow_stream *stream = PyCapsule_GetPointer(capsule, CAPSULE);
    if (stream->release)
        stream->release(stream);
    free(stream);
}

static const struct swl_table *find_table(const char *name)
{
    static const struct swl_table *const tables[] = { &swl_span_table, &swl_instant_table,
                                                      &swl_counter_table, &swl_link_table };
    for (size_t i = 0; i < SWL_COUNT(tables); i++)
        if (!strcmp(name, tables[i]->name))
            return tables[i];
    PyErr_Format(PyExc_ValueError, "there is no table '%s'", name);
    return NULL;
}

static PyObject *make_stream(PyObject *module, PyObject *arguments)
{
    PyObject *source, *callback, *capsule = NULL;
    const struct swl_table *table;
    struct swl_python_reading *reading;
    const char *name;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "OsO", &source, &name, &callback) ||
        !(table = find_table(name)) || !(reading = swl_reading_hold(source)))
        return NULL;
    struct swl_conveyor *conveyor = swl_conveyor_new(reading, table);
    struct swl_arrow_stream *stream = malloc(sizeof *stream);
    struct stream *self = malloc(sizeof *self);
    if (!conveyor || !stream || !self ||
        !(capsule = PyCapsule_New(stream, CAPSULE, free_capsule))) {
        swl_conveyor_close(conveyor);
        free(stream);
        free(self);
        return PyErr_NoMemory();
    }
    *self = (struct stream){ table, conveyor, Py_NewRef(callback), { 0 }, false };
    *stream = (struct swl_arrow_stream){ get_schema, get_next, get_last_error, release, self };
    return capsule;
}

static PyMethodDef functions[] = {
    { "stream", make_stream, METH_VARARGS, NULL },
    { 0 },
};

int swl_python_add_stream(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
