/* Collects what is worth telling about a timeline. The same sentence is kept once. */
#ifndef SWL_TIMELINE_DOUBTS_FINDINGS_H
#define SWL_TIMELINE_DOUBTS_FINDINGS_H

#include "base/quantity.h"
#include "timeline/model.h"

void swl_find(struct swl_model *model, enum swl_finding_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These start the sentence with the file and the device or lane. */
void swl_find_in_device(struct swl_model *model, enum swl_finding_kind kind,
                        const struct swl_timeline_device *device, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void swl_find_in_lane(struct swl_model *model, enum swl_finding_kind kind,
                      const struct swl_timeline_lane *lane, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

void swl_findings_free(struct swl_model *model);

/* The ending of a noun for so many. */
#endif
