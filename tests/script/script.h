/*
 * A script is a list of steps for one device. It is played through the real collector and the real
 * recorder, on a made-up host clock: every stamp is exact, and an hour takes no time.
 */
#ifndef SWL_TESTS_SCRIPT_H
#define SWL_TESTS_SCRIPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCRIPT_LANES 128
#define SCRIPT_NAMES 32

enum verb {
    BEGIN,
    END,
    BEGIN_KEYED,
    END_KEYED,
    BEGIN_SHARED,
    END_SHARED,
    INSTANT,
    COUNT,
    LINK,
    ARG,  /* the last that writes to a ring, and the only one without a stamp */
    OPEN, /* `value` is the mode, and `task` the table */
    CLOSE,
    FLUSH,
    POLL, /* the last that is a lane's */
    WAIT, /* for `value` nanoseconds */
    DRAIN,
    RESET, /* the counter starts again at `task`, and no lane is open */
    FINISH,
};

enum fate {
    KEPT,
    DROPPED,
    UNPUBLISHED
};

struct step {
    enum verb verb;
    uint32_t lane, name;
    uint32_t owner; /* of an argument */
    bool has_task;
    bool leaf;     /* of a begin and its end. The end's fate is that of both */
    uint64_t task; /* or key; a link's source */
    int64_t value;
    uint32_t source_lane, target_lane;
    uint64_t target_task;
    size_t partner; /* the begin that the script's author means this end for; 0 = not said */

    /* What came of it. */
    enum fate fate;
    int64_t came_ns, ns; /* they differ if it waited for room */
    uint64_t came_ticks, ticks;
    uint32_t epoch, position;
};

struct script {
    uint32_t lanes, ring_bytes, block_bytes;
    uint64_t hz, first_ticks;
    uint32_t bits;
    bool direct; /* the runner can read the counter */
    bool block;
    uint64_t keep_bytes;
    const char *names[SCRIPT_NAMES]; /* "CATEGORY/TEXT" each, then NULL */
    struct step *steps;
    size_t count;
    int64_t stop_ns; /* when the runner was stopped */
};

static inline bool is_marker(const struct step *step)
{
    return step->verb < ARG;
}

/* Appends a step. The caller frees script->steps. */
void script_add(struct script *script, struct step step);

/* Records to `path`, and fills in what came of each step. Exits on a failure. */
void script_play(struct script *script, const char *path);

/* Prints it as play.c reads it, with what came of each step. */
void script_print(const struct script *script);

/* Reads that form from standard input. */
struct script script_read(void);

#endif
