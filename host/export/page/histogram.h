/* Lengths in bins that are equally wide on a logarithmic axis. */
#ifndef SWL_EXPORT_PAGE_HISTOGRAM_H
#define SWL_EXPORT_PAGE_HISTOGRAM_H

#include "report/summary/distribution.h"
#include "json/value.h"

/* `edges_ns`, and one fewer `counts`. The bins reach over at least that range, which holds all. */
json_t *swl_histogram_json(const struct swl_distribution *lengths, int64_t least_ns,
                           int64_t most_ns);

#endif
