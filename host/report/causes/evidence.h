/* How to see a cause for oneself. */
#ifndef SWL_REPORT_CAUSES_EVIDENCE_H
#define SWL_REPORT_CAUSES_EVIDENCE_H

#include "report/causes/diagnosis.h"

struct swl_command {
    char text[2048];
};

/* A command of ours, ready for a shell. */
struct swl_command swl_evidence_command(const struct swl_diagnosis *diagnosis,
                                        const struct swl_cause *cause);

/* The cause's window as --from and --to count it. False if it has none, or there is no one axis. */
bool swl_evidence_window(const struct swl_timeline *timeline, const struct swl_cause *cause,
                         int64_t *from_ns, int64_t *to_ns);

#endif
