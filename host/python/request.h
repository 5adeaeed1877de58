/* What a call of span() or instant() says. It is checked alike whether or not anything records. */
#ifndef SWL_PYTHON_REQUEST_H
#define SWL_PYTHON_REQUEST_H

#include "python/lanes.h"

#define SWL_MOST_ARGUMENTS 64

struct swl_python_argument {
    PyObject *text;
    int64_t value;
};

/* It owns its objects and its array, and cannot be moved. */
struct swl_request {
    PyObject *text, *category;
    uint64_t task;
    bool has_task;
    size_t argument_count;
    struct swl_python_argument *arguments; /* `few`, if they fit there */
    struct swl_python_argument few[4];
};

/* The names of a request in the present recording. */
struct swl_request_names {
    swl_name own, arguments[SWL_MOST_ARGUMENTS];
};

int swl_requests_start(void);

/* Each of these is false with an exception set. Free a request also then. */
bool swl_request_read(struct swl_request *request, PyObject *const *values, Py_ssize_t count,
                      PyObject *keywords);
bool swl_request_copy(struct swl_request *to, const struct swl_request *from); /* over a read one */
bool swl_request_name(const struct swl_request *request, struct swl_request_names *names);
bool swl_read_whole(PyObject *what, PyObject *number, int64_t *value);

/* As (name, keywords), from which span() makes it again. NULL with an exception set. */
PyObject *swl_request_describe(const struct swl_request *request);

void swl_request_write_arguments(const struct swl_request *request,
                                 const struct swl_request_names *names, struct swl_lane *lane);
void swl_request_free(struct swl_request *request);

#endif
