/* The causes and the finding, in words. */
#ifndef SWL_REPORT_CAUSES_SENTENCE_H
#define SWL_REPORT_CAUSES_SENTENCE_H

#include "report/causes/lag.h"
#include "report/place.h"

/* Fills every sentence. The finding is the dearest cause's, or says why there is none. */
void swl_phrase_all(const struct swl_summary *summary, const struct swl_usage *usage,
                    struct swl_causes *causes, struct swl_lag lags[2],
                    char finding[SWL_SENTENCE_BYTES]);

/* In backquotes; a long name loses its middle. */
struct swl_phrase swl_name_phrase(const struct swl_label *label);

#endif
