/* Saves the window around each rare moment of a recording as a capture of its own, and pauses. */
#ifndef SWL_TRIGGER_TRIGGERS_H
#define SWL_TRIGGER_TRIGGERS_H

#include "record/recorder.h"
#include "trigger/lookout.h"

struct swl_trigger_options {
    SWL_ARRAY(struct swl_condition) conditions;
    bool any; /* if not, nothing is looked at or held in memory */
    int64_t before_ns, after_ns;
    int64_t latest_ns; /* how long after its moment swl_triggers_fire() may be called */
    uint32_t most_windows;
    bool paused;
};

struct swl_triggers;

/* Borrows the options, and sets the tap of `recording`, which is to be opened next. */
int swl_triggers_open(const struct swl_trigger_options *options,
                      struct swl_recording_options *recording, struct swl_triggers **out,
                      struct swl_error *error);

/* Before the recording starts. Unless it is forced, refuses an earlier recording's windows. */
int swl_triggers_attach(struct swl_triggers *triggers, struct swl_recording *recording,
                        struct swl_error *error);

/* Once a forced recording has started, deletes them: they would pass for its own. */
void swl_triggers_clear(struct swl_triggers *triggers);

void swl_triggers_fire(struct swl_triggers *triggers, struct swl_host_time at, const char *why);

/* After a poll: what that drained stays out of the capture, and all that follows goes in. */
int swl_triggers_resume(struct swl_triggers *triggers, struct swl_error *error);

/* After each poll. It fails only if the recording does: a window's failure is a warning. */
int swl_triggers_tend(struct swl_triggers *triggers, struct swl_error *error);

/* These two go before and after swl_recording_finish(). The second fails if any window did. */
int swl_triggers_wind_up(struct swl_triggers *triggers, struct swl_error *error);
int swl_triggers_finish(struct swl_triggers *triggers, struct swl_error *error);

void swl_triggers_close(struct swl_triggers *triggers);

#endif
