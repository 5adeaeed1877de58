/* Finds out whether a transport leads to a region, and formats one where the runner owns it. */
#ifndef SWL_RECORD_GEOMETRY_H
#define SWL_RECORD_GEOMETRY_H

#include "swl_layout.h"
#include "transport/transport.h"

enum swl_region_look {
    SWL_LOOKS_VALID,
    SWL_LOOKS_BLANK,    /* no file, or zeros: a producer may yet come */
    SWL_LOOKS_DEAD,     /* all ones, or it cannot be read */
    SWL_LOOKS_FOREIGN,  /* something else than a region */
    SWL_LOOKS_UNUSABLE, /* a region, but too short, too new, or beyond the limits */
};

/* Unless the region is valid, `why` says what was found. */
enum swl_region_look swl_geometry_read(struct swl_transport *transport,
                                       struct swl_region_header *header, struct swl_error *why);

/* The header that `layout` gives, if it is within the limits and fits. */
int swl_geometry_plan(const struct swl_transport *transport, const struct swl_layout *layout,
                      struct swl_region_header *header, struct swl_error *error);

/* 0, or -1 if a copy failed. */
int swl_geometry_format(struct swl_transport *transport, const struct swl_region_header *header);

/* Whether its sizes are within the limits, and its offsets follow from them. */
bool swl_geometry_is_sound(const struct swl_region_header *header);

#endif
