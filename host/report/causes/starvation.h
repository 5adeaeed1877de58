/* What a device loses for want of launches, data or dispatches, or to a chain of dependencies. */
#ifndef SWL_REPORT_CAUSES_STARVATION_H
#define SWL_REPORT_CAUSES_STARVATION_H

#include "report/causes/cause.h"

/* Fills `cause`, and gives its price before loss and the other ranks are considered. */
struct swl_price swl_price_starvation(const struct swl_usage *usage, const struct swl_idle *idle,
                                      const struct swl_device_use *time, enum swl_cause_code code,
                                      struct swl_cause *cause);

/* Makes one cause, with no place, of those from `first` on if most of the devices have one. */
void swl_pool_starvation(struct swl_causes *causes, size_t first, size_t devices);

#endif
