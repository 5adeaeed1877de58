/* Judges a port by a short recording of its self-test. */
#ifndef SWL_REPORT_PROBE_PROBE_H
#define SWL_REPORT_PROBE_PROBE_H

#include "report/place.h"

enum swl_probe_result {
    SWL_PROBE_UNKNOWN,
    SWL_PROBE_OK,
    SWL_PROBE_FAULT,
};

struct swl_probe_check {
    const char *name, *unit;
    enum swl_probe_result result;
    double value;               /* NAN = none */
    struct swl_phrase sentence; /* of a fault: its cause and its fix */
};

#define SWL_PROBE_CHECKS 9

struct swl_probe {
    struct swl_probe_check checks[SWL_PROBE_CHECKS];
    bool faulty, self_tested;
};

int swl_probe_judge(struct swl_timeline *timeline, struct swl_probe *probe,
                    struct swl_error *error);

const char *swl_probe_result_word(enum swl_probe_result result);

/* A new value as schema/probe.json has it, or NULL when memory is out. */
json_t *swl_probe_json(const struct swl_probe *probe);

#endif
