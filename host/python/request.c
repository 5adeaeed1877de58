#include "python/request.h"

#include "base/array.h"

#include <math.h>

static PyObject *default_category, *category_keyword, *task_keyword;

int swl_requests_start(void)
{
    default_category = PyUnicode_InternFromString("python");
    category_keyword = PyUnicode_InternFromString("category");
    task_keyword = PyUnicode_InternFromString("task");
    return default_category && category_keyword && task_keyword ? 0 : -1;
}

/* Also of a float with nothing after its point, as 1e9. */
static __attribute__((noinline)) PyObject *convert(PyObject *what, PyObject *number)
{
    if (PyIndex_Check(number))
        return PyNumber_Index(number);
    double real = PyFloat_Check(number) ? PyFloat_AsDouble(number) : NAN;
    if (isfinite(real) && real == floor(real))
        return PyLong_FromDouble(real);
    return PyErr_Format(PyExc_TypeError,
                        "%S: a capture holds whole numbers, and %R is none; round it, scale it, or "
                        "put it in the name",
                        what, number);
}

static PyObject *integer_of(PyObject *what, PyObject *number)
{
    return PyLong_CheckExact(number) ? Py_NewRef(number) : convert(what, number);
}

bool swl_read_whole(PyObject *what, PyObject *number, int64_t *value)
{
    int overflow = 0;
    PyObject *integer = integer_of(what, number);
    if (!integer)
        return false;
    *value = PyLong_AsLongLongAndOverflow(integer, &overflow);
    Py_DECREF(integer);
    if (overflow)
        PyErr_Format(PyExc_OverflowError, "%S: %R does not fit in 64 bits with a sign; scale it",
                     what, number);
    return !overflow;
}

/* A negative one, as hash() gives, counts back from 2**64. */
static bool read_task(struct swl_request *request, PyObject *number)
{
    int overflow = 0;
    if (number == Py_None)
        return true;
    PyObject *integer = integer_of(task_keyword, number);
    if (!integer)
        return false;
    request->task = (uint64_t)PyLong_AsLongLongAndOverflow(integer, &overflow);
    if (overflow)
        request->task = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if (overflow && PyErr_Occurred())
        PyErr_Format(PyExc_OverflowError, "task: %R does not fit in 64 bits; take fewer", number);
    return request->has_task = !overflow || !PyErr_Occurred();
}

static bool read_text(const char *what, PyObject *text, PyObject **to)
{
    if (!PyUnicode_CheckExact(text) && !PyUnicode_Check(text)) {
        PyErr_Format(PyExc_TypeError, "the %s must be a str, and is %R", what, text);
        return false;
    }
    Py_XDECREF(*to);
    *to = Py_NewRef(text);
    return true;
}

static bool make_room(struct swl_request *request, size_t count)
{
    if (count <= SWL_COUNT(request->few))
        return true;
    if ((request->arguments = PyMem_Malloc(count * sizeof *request->arguments)))
        return true;
    PyErr_NoMemory();
    return false;
}

static bool add_argument(struct swl_request *request, PyObject *text, PyObject *number)
{
    if (request->argument_count == SWL_MOST_ARGUMENTS) {
        PyErr_Format(PyExc_TypeError, "a marker takes at most %d arguments", SWL_MOST_ARGUMENTS);
        return false;
    }
    struct swl_python_argument *argument = &request->arguments[request->argument_count++];
    argument->text = Py_NewRef(text);
    return swl_read_whole(text, number, &argument->value);
}

/* Keywords in source are interned; those of a ** need not be. */
static PyObject *interned(PyObject *keyword)
{
    if (keyword == category_keyword || keyword == task_keyword)
        return keyword;
    Py_ssize_t length = PyUnicode_GetLength(keyword);
    PyObject *word = length == sizeof "task" - 1       ? task_keyword
                     : length == sizeof "category" - 1 ? category_keyword
                                                       : NULL;
    return word && !PyUnicode_Compare(keyword, word) ? word : keyword;
}

static bool read_keyword(struct swl_request *request, PyObject *keyword, PyObject *value)
{
    if (keyword == category_keyword)
        return read_text("category", value, &request->category);
    if (keyword == task_keyword)
        return read_task(request, value);
    if (!request->text && !PyUnicode_CompareWithASCIIString(keyword, "name"))
        return read_text("name", value, &request->text);
    return add_argument(request, keyword, value);
}

static void start_request(struct swl_request *request, PyObject *category)
{
    request->text = NULL;
    request->category = Py_NewRef(category);
    request->task = request->argument_count = 0;
    request->has_task = false;
    request->arguments = request->few;
}

bool swl_request_read(struct swl_request *request, PyObject *const *values, Py_ssize_t count,
                      PyObject *keywords)
{
    start_request(request, default_category);
    if ((count > 0 && !read_text("name", values[0], &request->text)) ||
        (count > 1 && !read_text("category", values[1], &request->category)))
        return false;
    Py_ssize_t keyword_count = keywords ? Py_SIZE(keywords) : 0;
    if (!make_room(request, (size_t)keyword_count))
        return false;
    for (Py_ssize_t i = 0; i < keyword_count; i++)
        if (!read_keyword(request, interned(PyTuple_GetItem(keywords, i)), values[count + i]))
            return false;
    if (request->text && count <= 2)
        return true;
    PyErr_SetString(PyExc_TypeError, "give a name, perhaps a category, and then only keywords");
    return false;
}

bool swl_request_copy(struct swl_request *to, const struct swl_request *from)
{
    swl_request_free(to);
    start_request(to, from->category);
    to->text = Py_NewRef(from->text);
    to->task = from->task;
    to->has_task = from->has_task;
    if (!make_room(to, from->argument_count))
        return false;
    for (size_t i = 0; i < from->argument_count; i++) {
        to->arguments[to->argument_count++] = from->arguments[i];
        Py_INCREF(from->arguments[i].text);
    }
    return true;
}

bool swl_request_name(const struct swl_request *request, struct swl_request_names *names)
{
    for (size_t i = 0; i < request->argument_count; i++)
        if (!swl_lanes_name(request->category, request->arguments[i].text, &names->arguments[i]))
            return false;
    return swl_lanes_name(request->category, request->text, &names->own);
}

PyObject *swl_request_describe(const struct swl_request *request)
{
    PyObject *task =
        request->has_task ? PyLong_FromUnsignedLongLong(request->task) : Py_NewRef(Py_None);
    PyObject *keywords = Py_BuildValue("{sOsN}", "category", request->category, "task", task);
    for (size_t i = 0; keywords && i < request->argument_count; i++) {
        PyObject *value = PyLong_FromLongLong(request->arguments[i].value);
        if (!value || PyDict_SetItem(keywords, request->arguments[i].text, value) < 0)
            Py_CLEAR(keywords);
        Py_XDECREF(value);
    }
    return Py_BuildValue("ON", request->text, keywords);
}

void swl_request_write_arguments(const struct swl_request *request,
                                 const struct swl_request_names *names, struct swl_lane *lane)
{
    for (size_t i = 0; i < request->argument_count; i++)
        swl_arg(lane, names->own, names->arguments[i], request->arguments[i].value);
}

void swl_request_free(struct swl_request *request)
{
    for (size_t i = 0; i < request->argument_count; i++)
        Py_DECREF(request->arguments[i].text);
    if (request->arguments != request->few)
        PyMem_Free(request->arguments);
    Py_XDECREF(request->text);
    Py_XDECREF(request->category);
}
