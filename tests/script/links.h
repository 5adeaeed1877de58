/* Holds the arrows of a walk against the script's links. */
#ifndef SWL_TESTS_SCRIPT_LINKS_H
#define SWL_TESTS_SCRIPT_LINKS_H

#include "base/array.h"
#include "check.h"

struct arrow {
    uint64_t id;
    uint32_t name;
    const struct entry *source, *target;
};

struct arrows {
    SWL_ARRAY(struct arrow) all;
};

void arrows_note(struct arrows *arrows, const struct entry *entry, const struct swl_span *span);

/* Frees them too. Unless the walk was `whole`, links and tasks may be left out. */
void arrows_check(struct arrows *arrows, struct trial *trial, bool whole);

#endif
