/* Inputs and a selection, from which any thread may take a timeline, with or without the GIL. */
#ifndef SWL_PYTHON_READING_H
#define SWL_PYTHON_READING_H

#include "python/module.h"

#include "timeline/timeline.h"

struct swl_python_reading;

/* These two need the GIL. The first gives a new reference to what `_core.reading()` made. */
struct swl_python_reading *swl_reading_hold(PyObject *capsule);
PyObject *swl_list_findings(const struct swl_timeline *timeline);

/* The timeline that was opened last, if no other thread has it; else a new one. */
int swl_reading_take(struct swl_python_reading *reading, struct swl_timeline **out,
                     struct swl_error *error);
void swl_reading_give_back(struct swl_python_reading *reading, struct swl_timeline *timeline);

void swl_reading_release(struct swl_python_reading *reading);

#endif
