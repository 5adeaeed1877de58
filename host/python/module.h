/* What the files of the extension `swimlane._core` share. Only holders of the GIL call these. */
#ifndef SWL_PYTHON_MODULE_H
#define SWL_PYTHON_MODULE_H

#define Py_LIMITED_API 0x030a0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/error.h"

#define SWL_PYTHON_FUNCTION(function) ((PyCFunction)(void (*)(void))(function))

/* Each adds its part to the module. Returns 0, or -1 with an exception set. */
int swl_python_add_errors(PyObject *module);
int swl_python_add_gpu(PyObject *module);
int swl_python_add_marking(PyObject *module);
int swl_python_add_reading(PyObject *module);
int swl_python_add_stream(PyObject *module);
int swl_python_add_recorder(PyObject *module);

/* Raises swimlane.Error, or its subclass for that code. Returns NULL. */
PyObject *swl_python_raise(const struct swl_error *error);

/* A message as a str, whatever bytes a path has put in it. */
PyObject *swl_python_text(const char *message);

/* The recorder inside the capsule that `_core.recorder_open()` made. Else NULL, and raises. */
struct swl_recorder *swl_python_recorder(PyObject *capsule);

#endif
