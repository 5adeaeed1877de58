#include "python/request.h"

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
static PyObject *integer_of(PyObject *what, PyObject *number)
{
    if (PyLong_CheckExact(number))
        return Py_NewRef(number);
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

static bool add_argument(struct swl_request *request, PyObject *text, PyObject *number, size_t most)
{
    if (request->argument_count == SWL_MOST_ARGUMENTS) {
        PyErr_Format(PyExc_TypeError, "a marker takes at most %d arguments", SWL_MOST_ARGUMENTS);
        return false;
    }
    if (!request->arguments &&
        !(request->arguments = PyMem_Malloc(most * sizeof *request->arguments))) {
        PyErr_NoMemory();
        return false;
    }
    struct swl_python_argument *argument = &request->arguments[request->argument_count++];
    argument->text = Py_NewRef(text);
    return swl_read_whole(text, number, &argument->value);
}

/* Keywords in source are interned; those of a ** need not be. */
static bool is_word(PyObject *keyword, Py_ssize_t length, PyObject *word, Py_ssize_t word_length)
{
    return keyword == word || (length == word_length && !PyUnicode_Compare(keyword, word));
}

static bool read_keyword(struct swl_request *request, PyObject *keyword, PyObject *value,
                         size_t keyword_count)
{
    Py_ssize_t length = PyUnicode_GetLength(keyword);
    if (is_word(keyword, length, category_keyword, sizeof "category" - 1))
        return read_text("category", value, &request->category);
    if (is_word(keyword, length, task_keyword, sizeof "task" - 1))
        return read_task(request, value);
    if (!request->text && !PyUnicode_CompareWithASCIIString(keyword, "name"))
        return read_text("name", value, &request->text);
    return add_argument(request, keyword, value, keyword_count);
}

bool swl_request_read(struct swl_request *request, PyObject *const *values, Py_ssize_t count,
                      PyObject *keywords)
{
    *request = (struct swl_request){ .category = Py_NewRef(default_category) };
    if ((count > 0 && !read_text("name", values[0], &request->text)) ||
        (count > 1 && !read_text("category", values[1], &request->category)))
        return false;
    Py_ssize_t keyword_count = keywords ? PyTuple_Size(keywords) : 0;
    for (Py_ssize_t i = 0; i < keyword_count; i++)
        if (!read_keyword(request, PyTuple_GetItem(keywords, i), values[count + i],
                          (size_t)keyword_count))
            return false;
    if (request->text && count <= 2)
        return true;
    PyErr_SetString(PyExc_TypeError, "give a name, perhaps a category, and then only keywords");
    return false;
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
                                 const struct swl_request_names *names)
{
    for (size_t i = 0; i < request->argument_count; i++)
        swl_arg(swl_lanes_own(), names->own, names->arguments[i], request->arguments[i].value);
}

void swl_request_free(struct swl_request *request)
{
    for (size_t i = 0; i < request->argument_count; i++)
        Py_DECREF(request->arguments[i].text);
    if (request->arguments)
        PyMem_Free(request->arguments);
    Py_XDECREF(request->text);
    Py_XDECREF(request->category);
}
