#include "trigger/triggers.h"

#include "base/host_clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "capture/part.h"
#include "record/epochs.h"
#include "record/file.h"
#include "record/parts.h"
#include "trigger/backlog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WRITING_DELAY_NS 1000000000 /* more than markers wait for their chunk */
#define MOST_NAME_BYTES 200

enum stage {
    WATCHING,
    FIRED,  /* the window has yet to be opened */
    SAVING, /* and gets every chunk */
    SPENT,  /* no more windows will be saved */
};

struct swl_triggers {
    struct swl_tap tap;
    const struct swl_trigger_options *options;
    const struct swl_warner *warner;
    bool force;
    struct swl_recording *recording;
    char *capture_path;
    struct swl_backlog backlog;
    struct swl_lookout lookout;
    struct swl_error failure; /* the first, after which the stage is SPENT */
    uint32_t saved;
    uint64_t unsaved;

    enum stage stage;
    struct swl_host_time moment;
    char why[MOST_NAME_BYTES + 100];
    uint64_t further; /* moments in this window after its own */
    char *path;
    struct swl_parts window;
};

static bool is_holding(const struct swl_triggers *self)
{
    return self->options->any && !self->failure.code;
}

static struct swl_writer *window_at(struct swl_triggers *self, struct swl_host_time now)
{
    if (self->stage != SAVING || self->failure.code)
        return NULL;
    swl_writer_set_time(self->window.writer, now);
    return self->window.writer;
}

static void check_memory(struct swl_triggers *self, bool enough)
{
    if (!enough && !self->failure.code)
        (void)swl_fail_memory(&self->failure);
}

static void note_moments(struct swl_triggers *self, uint64_t count)
{
    *(self->stage == SPENT ? &self->unsaved : &self->further) += count;
}

void swl_triggers_fire(struct swl_triggers *self, struct swl_host_time at, const char *why)
{
    if (!self->options->any)
        return;
    if (self->stage != WATCHING) {
        note_moments(self, 1);
        return;
    }
    snprintf(self->why, sizeof self->why, "%s", why);
    self->stage = FIRED;
    self->moment = at;
    self->further = 0;
}

static void see_record(struct swl_tap *tap, struct swl_host_time now, json_t *record)
{
    struct swl_triggers *self = (struct swl_triggers *)tap;
    if (!is_holding(self))
        return;
    check_memory(self, swl_backlog_add_record(&self->backlog, record) &&
                           swl_lookout_read_record(&self->lookout, record));
    struct swl_writer *window = window_at(self, now);
    if (window && !json_equal(record, self->backlog.capture))
        swl_writer_meta(window, json_incref(record), &self->failure);
}

static void see_facts(struct swl_tap *tap, struct swl_host_time now,
                      const struct swl_facts_header *header, const struct swl_fact *facts)
{
    struct swl_triggers *self = (struct swl_triggers *)tap;
    if (!is_holding(self))
        return;
    swl_lookout_read_facts(&self->lookout, header, facts);
    check_memory(self, swl_backlog_add_facts(&self->backlog, now, header, facts));
    struct swl_writer *window = window_at(self, now);
    if (window)
        swl_writer_facts(window, header, facts, &self->failure);
}

static void fire_for(struct swl_triggers *self, const struct swl_sighting *seen)
{
    char why[sizeof self->why];
    bool instant = seen->length_ns < 0;
    snprintf(why, sizeof why, "'%.*s' %s%s on device %" PRIu32 ", lane %" PRIu32,
             swl_text_fit(seen->name, MOST_NAME_BYTES), seen->name, instant ? "came" : "lasted ",
             instant ? "" : swl_show_ns(seen->length_ns).text, seen->device, seen->lane);
    swl_triggers_fire(self, seen->at, why);
}

static void see_markers(struct swl_tap *tap, struct swl_host_time now,
                        const struct swl_markers_header *header, const uint8_t *packed,
                        size_t bytes)
{
    struct swl_triggers *self = (struct swl_triggers *)tap;
    struct swl_sighting seen;
    if (!is_holding(self))
        return;
    check_memory(self,
                 swl_backlog_add_markers(&self->backlog, now, header, packed, bytes, &packed));
    struct swl_writer *window = window_at(self, now);
    if (window)
        swl_writer_markers(window, header, packed, bytes, &self->failure);
    uint64_t found =
        self->failure.code ? 0 : swl_lookout_search(&self->lookout, header, packed, bytes, &seen);
    if (found) {
        fire_for(self, &seen);
        note_moments(self, found - 1);
    }
}

int swl_triggers_open(const struct swl_trigger_options *options,
                      struct swl_recording_options *recording, struct swl_triggers **out,
                      struct swl_error *error)
{
    struct swl_triggers *self = *out = calloc(1, sizeof *self);
    if (!self)
        return swl_fail_memory(error);
    self->tap = (struct swl_tap){ see_record, see_markers, see_facts, options->paused };
    self->options = options;
    self->warner = &recording->warner;
    self->force = recording->force;
    self->lookout.conditions = options->conditions.items;
    self->lookout.condition_count = options->conditions.count;
    recording->tap = &self->tap;
    return 0;
}

int swl_triggers_attach(struct swl_triggers *self, struct swl_recording *recording,
                        struct swl_error *error)
{
    int rc = 0;
    self->recording = recording;
    if (!self->options->any)
        return 0;
    if (!(self->capture_path = strdup(swl_recording_path(recording))))
        return swl_fail_memory(error);
    for (uint32_t number = 1; rc == 0 && !self->force && number <= self->options->most_windows;
         number++) {
        char *path = swl_window_path(self->capture_path, number);
        rc = !path                ? swl_fail_memory(error)
             : access(path, F_OK) ? 0
                                  : swl_file_refuse_existing(path, error);
        free(path);
    }
    return rc;
}

void swl_triggers_clear(struct swl_triggers *self)
{
    for (uint32_t number = 1; self->options->any && self->force; number++) {
        char *path = swl_window_path(self->capture_path, number);
        bool was_there = path && !unlink(path);
        free(path);
        if (!was_there && number >= self->options->most_windows)
            break;
    }
}

static struct swl_host_time window_start(const struct swl_triggers *self)
{
    return (struct swl_host_time){ self->moment.ns - self->options->before_ns };
}

/* As a later part of a capture with an id of its own, so that all before it counts as evicted. */
static int introduce(void *context, struct swl_error *error)
{
    struct swl_triggers *self = context;
    struct swl_meta meta;
    char id[40];
    int rc;
    if ((rc = swl_meta_parse(self->backlog.capture, NULL, &meta, error)) < 0 ||
        (rc = swl_random_id(id, sizeof id, "", error)) < 0)
        return rc;
    meta.capture.id = id;
    meta.capture.part = 1;
    meta.capture.trigger = self->why;
    rc = swl_writer_meta(self->window.writer, swl_capture_meta_json(&meta.capture), error);
    return rc < 0
               ? rc
               : swl_backlog_write(&self->backlog, window_start(self), self->window.writer, error);
}

static void open_window(struct swl_triggers *self)
{
    check_memory(self, (self->path = swl_window_path(self->capture_path, self->saved + 1)));
    self->window = (struct swl_parts){ self->path, -1, .warner = self->warner,
                                       .introduce = introduce, .context = self };
    if (self->failure.code || swl_parts_create(&self->window, self->force, &self->failure) < 0)
        return;
    self->stage = SAVING;
    swl_warn(self->warner, "trigger: %s; the window around that goes to %s", self->why, self->path);
    if (self->backlog.forgotten.ns >= window_start(self).ns)
        swl_warn(self->warner,
                 "%s starts only %s before its moment, since at most %s are held in memory; record "
                 "fewer --categories for more",
                 self->path,
                 swl_show_ns(SWL_MAX(self->moment.ns - self->backlog.forgotten.ns, 0)).text,
                 swl_show_bytes(SWL_BACKLOG_BYTES).text);
}

static void let_window_go(struct swl_triggers *self)
{
    swl_parts_close(&self->window);
    self->window = (struct swl_parts){ 0 };
    free(self->path);
    self->path = NULL;
}

static void close_window(struct swl_triggers *self)
{
    struct swl_recording_progress progress;
    struct swl_writer *window = window_at(self, swl_host_now());
    swl_recording_progress(self->recording, &progress);
    struct swl_end_meta end = { "trigger", -1, progress.kept, progress.lost, progress.exact };
    if (!window || swl_writer_end(window, swl_end_meta_json(&end), &self->failure) < 0 ||
        swl_parts_flush(&self->window, &self->failure) < 0)
        return;
    if (self->further)
        swl_warn(self->warner, "trigger: %s holds %s more such moment%s", self->path,
                 swl_show_count(self->further).text, swl_plural(self->further));
    let_window_go(self);
    self->stage = ++self->saved < self->options->most_windows ? WATCHING : SPENT;
}

static void heed_failure(struct swl_triggers *self)
{
    if (!self->failure.code || self->stage == SPENT)
        return;
    swl_warn(self->warner, "trigger: %s. No more windows are saved; recording goes on",
             self->failure.message);
    let_window_go(self);
    self->stage = SPENT;
}

int swl_triggers_resume(struct swl_triggers *self, struct swl_error *error)
{
    int rc = self->tap.muted ? swl_recording_flush(self->recording, error) : 0;
    if (rc < 0 || !self->tap.muted)
        return rc;
    self->tap.muted = false;
    return swl_recording_restate(self->recording, error);
}

int swl_triggers_tend(struct swl_triggers *self, struct swl_error *error)
{
    const struct swl_trigger_options *options = self->options;
    struct swl_host_time now = swl_host_now();
    int rc = 0;
    if (self->stage == FIRED) {
        open_window(self);
        /* A lane that has long been silent has no chunk in the backlog, and may be the culprit. */
        if ((rc = swl_recording_restate(self->recording, error)) == 0 && window_at(self, now))
            swl_parts_flush(&self->window, &self->failure);
    } else if (self->stage == SAVING && now.ns - self->moment.ns > options->after_ns &&
               (rc = swl_recording_flush(self->recording, error)) == 0) {
        close_window(self);
    }
    heed_failure(self);
    if (self->stage != SPENT)
        now.ns -= options->before_ns + options->latest_ns + WRITING_DELAY_NS;
    swl_backlog_forget(&self->backlog, now);
    return rc;
}

/* What comes in the last drain may still fire, when the lanes can no longer be restated. */
int swl_triggers_wind_up(struct swl_triggers *self, struct swl_error *error)
{
    int64_t rest_ns;
    if (!self->tap.muted)
        return swl_recording_restate(self->recording, error);
    if (!self->options->any)
        swl_warn(self->warner, "--paused: recording was never resumed, so the capture has only the "
                               "lanes' last state; send SIGUSR2, or call swl_host_resume()");
    int rc = swl_recording_poll(self->recording, &rest_ns, error);
    return rc < 0 ? rc : swl_triggers_resume(self, error);
}

static void warn_of_misses(const struct swl_triggers *self)
{
    for (size_t i = 0; i < self->lookout.condition_count; i++)
        if (!self->lookout.conditions[i].named && !self->failure.code)
            swl_warn(self->warner, "--trigger: no device has a name like '%s'; check its spelling",
                     self->lookout.conditions[i].glob);
    if (self->lookout.blind)
        swl_warn(self->warner, "--trigger: some spans could not be measured, since their counter's "
                               "rate was unknown; declare it in swl_device_start()");
    if (self->unsaved)
        swl_warn(self->warner,
                 "trigger: %s more moment%s came after the last window; raise --trigger-limit",
                 swl_show_count(self->unsaved).text, swl_plural(self->unsaved));
}

int swl_triggers_finish(struct swl_triggers *self, struct swl_error *error)
{
    if (self->stage == FIRED)
        open_window(self);
    if (self->stage == SAVING)
        close_window(self);
    warn_of_misses(self);
    if (self->failure.code)
        *error = self->failure;
    return self->failure.code;
}

void swl_triggers_close(struct swl_triggers *self)
{
    if (!self)
        return;
    let_window_go(self);
    swl_backlog_free(&self->backlog);
    swl_lookout_free(&self->lookout);
    free(self->capture_path);
    free(self);
}
