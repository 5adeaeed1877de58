/*
 * What a timeline must say of a played script. The model shares no code with the product, and keeps
 * no state: it answers each question by searching the list of steps.
 */
#ifndef SWL_TESTS_SCRIPT_MODEL_H
#define SWL_TESTS_SCRIPT_MODEL_H

#include "generate.h"

enum shape {
    NESTED,
    KEYED,
    MOMENT,
    WAITING,
    SAMPLE
};

/* Where the runner cannot have seen what decides it, a span may have one of several. */
enum {
    CLOSED = 1,
    STILL_OPEN = 2,
    CUT = 4,
    PARTIAL = 8,
    UNCERTAIN = 16,
    AMBIGUOUS = 32
};

struct arguments {
    bool given[PROGRAM_NAMES];
    int64_t values[PROGRAM_NAMES];
};

struct expected {
    enum shape shape;
    const struct step *begin, *end; /* either may be NULL */
    unsigned states;
    uint32_t depth;
    int64_t least_end_ns, most_end_ns; /* without an end: where its stand-in may lie */
    bool optional;
    struct arguments arguments;
};

/* Room for two for each step is enough. Returns how many there are. */
size_t model_spans(const struct script *script, struct expected *spans);

#endif
