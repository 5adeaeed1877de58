/* A walk pushes rows, and Arrow pulls them. So the walk runs on a thread, one page ahead. */
#ifndef SWL_PYTHON_CONVEYOR_H
#define SWL_PYTHON_CONVEYOR_H

#include "python/reading.h"

#include "export/arrow/table.h"

struct swl_conveyor;

enum swl_delivery {
    SWL_DELIVERED_PAGE,
    SWL_DELIVERED_NOTHING_YET,
    SWL_DELIVERED_ALL
};

/* None of these needs the GIL. The first takes over `reading`, also if memory is out. */
struct swl_conveyor *swl_conveyor_new(struct swl_python_reading *reading,
                                      const struct swl_table *table);

/* Starts the walk if need be, and waits a moment. Returns an enum swl_delivery, or a code. */
int swl_conveyor_next(struct swl_conveyor *conveyor, struct swl_arrow_page **page,
                      struct swl_error *error);

/* Once all is delivered. */
const struct swl_timeline *swl_conveyor_timeline(const struct swl_conveyor *conveyor);

/* Does not wait for the thread, which ends with its next rows. */
void swl_conveyor_close(struct swl_conveyor *conveyor);

#endif
