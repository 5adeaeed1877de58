#include "runner/triggers.h"

#include "base/host_clock.h"
#include "runner/job.h"

#include <signal.h>
#include <stdatomic.h>

int runner_triggers_open(struct runner_triggers *self, const struct runner_trigger_plan *plan,
                         struct swl_host_region *host, struct swl_recording_options *recording,
                         struct swl_error *error)
{
    if (!plan->options.any && !plan->options.paused)
        return 0;
    self->plan = plan;
    if (plan->on_signal)
        runner_job_keep_signal(SIGUSR1);
    if (plan->options.paused)
        runner_job_keep_signal(SIGUSR2);
    if (host) {
        self->requests = swl_host_requests_before(host->memory);
        self->requests->cookie = host->commons->cookie;
        self->requests->paused = plan->options.paused;
    }
    return swl_triggers_open(&plan->options, recording, &self->triggers, error);
}

void runner_triggers_listen(struct runner_triggers *self)
{
    if (!self->triggers)
        return;
    int64_t called_ns = self->requests ? atomic_exchange(&self->requests->trigger_ns, 0) : 0;
    struct swl_host_time now = swl_host_now(), called = { SWL_MIN(called_ns, now.ns) };
    if (called.ns > 0)
        swl_triggers_fire(self->triggers, called, "the job called for it");
    if (runner_job_got_signal(SIGUSR1))
        swl_triggers_fire(self->triggers, now, "SIGUSR1 came");
    self->resuming = runner_job_got_signal(SIGUSR2) || (self->requests && self->requests->resume);
}

int runner_triggers_tend(struct runner_triggers *self, int64_t stalled_ns, struct swl_error *error)
{
    if (!self->triggers)
        return 0;
    bool was_stalled = self->stalled;
    self->stalled = self->plan->stall_ns && stalled_ns >= self->plan->stall_ns;
    if (self->stalled && !was_stalled)
        swl_triggers_fire(self->triggers, (struct swl_host_time){ swl_host_now().ns - stalled_ns },
                          "a lane with an open span fell silent");
    int rc = self->resuming ? swl_triggers_resume(self->triggers, error) : 0;
    if (self->resuming && self->requests)
        self->requests->paused = false;
    return rc < 0 ? rc : swl_triggers_tend(self->triggers, error);
}

void runner_triggers_close(struct runner_triggers *self)
{
    if (self->requests)
        self->requests->paused = false;
    swl_triggers_close(self->triggers);
}
