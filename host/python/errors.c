#include "python/module.h"

static PyObject *failure, *mistake;

int swl_python_add_errors(PyObject *module)
{
    failure = PyErr_NewExceptionWithDoc(
        "swimlane.Error", "A failure. The message names the thing, the cause and the fix.", NULL,
        NULL);
    PyObject *bases = failure ? PyTuple_Pack(2, failure, PyExc_ValueError) : NULL;
    if (!bases)
        return -1;
    mistake = PyErr_NewExceptionWithDoc("swimlane.UsageError", "A call that makes no sense.", bases,
                                        NULL);
    Py_DECREF(bases);
    if (PyModule_AddObjectRef(module, "Error", failure) < 0)
        return -1;
    return PyModule_AddObjectRef(module, "UsageError", mistake);
}

PyObject *swl_python_text(const char *message)
{
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
}

PyObject *swl_python_raise(const struct swl_error *error)
{
    PyObject *text = swl_python_text(error->message);
    if (text)
        PyErr_SetObject(error->code == SWL_ERROR_ARGUMENT ? mistake : failure, text);
    Py_XDECREF(text);
    return NULL;
}
