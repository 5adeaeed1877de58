/* The diagnosis's members of the summary, as schema/summary.json describes them. */
#ifndef SWL_REPORT_CAUSES_JSON_H
#define SWL_REPORT_CAUSES_JSON_H

#include "report/causes/diagnosis.h"
#include "json/writer.h"

void swl_diagnosis_write_json(const struct swl_diagnosis *diagnosis, struct swl_document *document);

#endif
