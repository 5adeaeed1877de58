#include "python/module.h"

static struct PyModuleDef definition = { PyModuleDef_HEAD_INIT, "swimlane._core", .m_size = -1 };

/* NOLINTNEXTLINE(bugprone-reserved-identifier): Python looks for this name */
PyMODINIT_FUNC PyInit__core(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddStringConstant(module, "version", SWL_VERSION) < 0 ||
                   swl_python_add_errors(module) < 0 || swl_python_add_marking(module) < 0 ||
                   swl_python_add_reading(module) < 0 || swl_python_add_stream(module) < 0 ||
                   swl_python_add_gpu(module) < 0 || swl_python_add_recorder(module) < 0))
        Py_CLEAR(module);
    return module;
}
