/*
 * A trace's threads as lanes. Each GPU is a device. All other processes share the last device, so
 * that a flow can join any two of their threads.
 */
#ifndef SWL_INPUT_CHROME_LANES_H
#define SWL_INPUT_CHROME_LANES_H

#include "base/array.h"
#include "base/map.h"
#include "capture/writer.h"
#include "input/chrome/event.h"

enum swl_chrome_place {
    SWL_CHROME_THREAD,
    SWL_CHROME_STREAM,
    SWL_CHROME_ANNOTATIONS, /* of a stream */
};

struct swl_chrome_lane {
    char *process, *thread; /* their ids */
    enum swl_chrome_place place;
    uint32_t device, number; /* once they are numbered */
};

/* Zeroed, it is empty. */
struct swl_chrome_lanes {
    SWL_ARRAY(struct swl_chrome_lane) all;
    struct swl_map places, title_places;
    SWL_ARRAY(char *) titles; /* what the trace calls its processes and threads */
    uint32_t device_count;
};

/* Returns the place in `all` of the event's lane, or a failure. */
int swl_chrome_find_lane(struct swl_chrome_lanes *lanes, const struct swl_chrome_event *event,
                         enum swl_chrome_place place, struct swl_error *error);

/* Takes a metadata event. */
int swl_chrome_name_lane(struct swl_chrome_lanes *lanes, const struct swl_chrome_event *event,
                         struct swl_error *error);

/* Numbers devices and lanes in the order of their ids, and writes their records. */
int swl_chrome_write_lanes(struct swl_chrome_lanes *lanes, bool threads_are_host,
                           struct swl_writer *writer, struct swl_error *error);

void swl_chrome_lanes_free(struct swl_chrome_lanes *lanes);

#endif
