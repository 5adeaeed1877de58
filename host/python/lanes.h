/*
 * The threads' lanes, and what is open on them. The GIL orders every write to these lanes, so one
 * thread may end a span on another's, as when a generator is resumed elsewhere.
 */
#ifndef SWL_PYTHON_LANES_H
#define SWL_PYTHON_LANES_H

#include "python/module.h"

#include "job/host_spans.h"

/* A span that has begun. Zeroed, it is one that was not recorded. */
struct swl_opening {
    uint64_t thread; /* its thread's serial number, which a fork or another recording changes */
    uint64_t key;    /* of a nested span: a serial number */
    swl_name name;
    bool keyed;
};

/* Whether anything records. While not, call only swl_lanes_end() and swl_lanes_move(). */
extern bool swl_lanes_on;

int swl_lanes_start(void);

/* Follows the environment to another recording, or to none. */
void swl_lanes_move(void);

struct swl_lane *swl_lanes_own(void);
uint64_t swl_lanes_own_serial(void);

/* Both texts are of type str. False with an exception set. */
bool swl_lanes_name(PyObject *category, PyObject *text, swl_name *name);

/* `task` may be NULL. A keyed span without one gets a key that no other has. */
struct swl_opening swl_lanes_begin(swl_name name, const uint64_t *task, bool keyed);
void swl_lanes_end(struct swl_opening opening);

#endif
