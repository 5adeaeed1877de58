#include "python/frames.h"

#include "base/array.h"

/* inspect.CO_GENERATOR, CO_COROUTINE, CO_ITERABLE_COROUTINE and CO_ASYNC_GENERATOR. */
#define GENERATOR_FLAG 0x20
#define SUSPENDING_FLAGS (GENERATOR_FLAG | 0x80 | 0x100 | 0x200)
#define CACHED_CODES 256

enum role {
    PLAIN,
    GENERATOR,
    COROUTINE,
    AGENT
};

static bool is_agent(PyObject *name)
{
    static const char *const names[] = { "__enter__", "__exit__", "enter_context" };
    for (size_t i = 0; i < SWL_COUNT(names); i++)
        if (!PyUnicode_CompareWithASCIIString(name, names[i]))
            return true;
    return false;
}

static enum role read_role(PyObject *code)
{
    PyObject *number = PyObject_GetAttrString(code, "co_flags");
    PyObject *name = number ? PyObject_GetAttrString(code, "co_name") : NULL;
    long flags = number ? PyLong_AsLong(number) : 0;
    bool agent = name && is_agent(name);
    Py_XDECREF(number);
    Py_XDECREF(name);
    PyErr_Clear();
    if (flags & SUSPENDING_FLAGS)
        return flags & GENERATOR_FLAG ? GENERATOR : COROUTINE;
    return agent ? AGENT : PLAIN;
}

/* The cache owns its code objects, so that no other can come to have the same address. */
static enum role role_of(PyObject *frame)
{
    static struct {
        PyObject *code;
        enum role role;
    } cache[CACHED_CODES];
    PyObject *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frame), *spare = code;
    size_t slot = ((uintptr_t)code * 0x9e3779b97f4a7c15u >> 32) % CACHED_CODES;
    if (cache[slot].code != code) {
        cache[slot].role = read_role(code);
        spare = cache[slot].code;
        cache[slot].code = code;
    }
    enum role role = cache[slot].role;
    Py_XDECREF(spare);
    return role;
}

/* Borrowed: a frame that is running lives on. */
static PyObject *caller_of(PyObject *frame)
{
    static PyObject *attribute;
    if (!attribute)
        attribute = PyUnicode_InternFromString("f_back");
    PyObject *caller = attribute ? PyObject_GetAttr(frame, attribute) : NULL;
    if (!caller)
        PyErr_Clear();
    Py_XDECREF(caller);
    return caller == Py_None ? NULL : caller;
}

struct swl_caller swl_find_caller(void)
{
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    while (frame) {
        enum role role = role_of(frame);
        PyObject *caller = role == AGENT || role == GENERATOR ? caller_of(frame) : NULL;
        if (!caller || (role == GENERATOR && role_of(caller) != AGENT))
            return (struct swl_caller){ frame, role == GENERATOR || role == COROUTINE };
        frame = caller;
    }
    return (struct swl_caller){ 0 };
}
