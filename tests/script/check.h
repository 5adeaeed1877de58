/* Holds what the product reads from a program's capture against the model. */
#ifndef SWL_TESTS_SCRIPT_CHECK_H
#define SWL_TESTS_SCRIPT_CHECK_H

#include "model.h"
#include "timeline/timeline.h"

#include <limits.h>

#define MOST_DEPTH 64
#define BUCKETS 1024

/* One of the model's spans, and what the readings have made of it. */
struct entry {
    const struct expected *span;
    struct entry *next; /* in its bucket */
    bool found;         /* by the present reading */
    bool known;         /* by the first, which is of the whole capture, and gave these: */
    int64_t begin_ns, end_ns;
    unsigned state;
};

struct trial {
    const struct program *program;
    char path[PATH_MAX];
    struct expected *spans;
    struct entry *entries, *buckets[BUCKETS];
    size_t count;
    int64_t begin_ns, end_ns; /* of the run, as the product has it */
    const char *reading;      /* which is going on, for messages */
};

/* How many of each thing all readings have checked, so that a generator gone dull shows. */
struct coverage {
    uint64_t states[6], shapes[5], arguments, arrows, holes, evicted, windowed, on_fast_path;
};
extern struct coverage coverage;

void trial_open(struct trial *trial, struct program *program, const char *folder);
void trial_close(struct trial *trial);

/* Names the seed and the reading, and exits. */
__attribute__((noreturn, format(printf, 2, 3))) void trial_fail(const struct trial *trial,
                                                                const char *format, ...);

struct swl_timeline *trial_read(const struct trial *trial, const char *path,
                                const struct swl_timeline_options *options);

/* The model's span that `span` is, which is then marked as found. Fails if there is none. */
struct entry *trial_match(struct trial *trial, const struct swl_span *span, enum shape shape);

/* Whether the model has a span with those stamps, and a closed one if `span` says so. */
bool trial_has_stamps(const struct trial *trial, const struct swl_span *span);

uint32_t name_number(const struct swl_label *label);

static inline const struct step *first_step(const struct expected *span)
{
    return span->begin ? span->begin : span->end;
}

/* The first call must be without a selection. */
void check_walk(struct trial *trial, const char *path, const struct swl_selection *selection);
void check_extents(const struct trial *trial, const struct swl_timeline *timeline);
void check_status(struct trial *trial);
void check_one_flip(struct trial *trial);
void check_every_flip(struct trial *trial);
void check_every_cut(struct trial *trial);
void check_every_refusal(struct trial *trial);

#endif
