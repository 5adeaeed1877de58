#include "timeline/doubts/clocks.h"

#include "base/quantity.h"
#include "timeline/doubts/findings.h"

#include <inttypes.h>
#include <stdio.h>

#define MOST_CHANGES_NAMED 4
/* Fewer markers than this may share one step of a coarse counter. */
#define STILL_MARKERS 8
/* Fewer steps back than this are slips, as when a thread moves between cores. */
#define HABITUAL_STEPS_BACK 16

#define KEEP_IT_RUNNING "stamp with a counter that keeps one rate, in sleep too"
#define READ_A_DUMP ". For markers from before the runner came, read a dump of the memory"
#define COUNT_UP "make swl_port_counter() return the complement of a counter that counts down"

/* Since the start of the run, on the rank's own host. */
static struct swl_shown since_start(const struct swl_model *model,
                                    const struct swl_timeline_rank *rank, struct swl_host_time time)
{
    const struct swl_host *host = &model->hosts.items[model->sources.items[rank->index].host];
    const struct swl_host *axis = host->join ? model->hosts.items : host;
    struct swl_scale scale = { .join = host->join };
    return swl_show_time(swl_scale_host_ns(&scale, time) - axis->extent.begin_ns);
}

static void doubt_changes(struct swl_model *model, const struct swl_timeline_device *device,
                          const char *counter, const struct swl_clock_report *report)
{
    for (size_t i = 0; i < SWL_MIN(report->change_count, MOST_CHANGES_NAMED); i++) {
        const struct swl_clock_change *change = &report->changes[i];
        char rates[96] = "";
        if (change->before_hz > 0 && change->after_hz > 0)
            snprintf(rates, sizeof rates, " (%s before, %s after)",
                     swl_show_hz(change->before_hz).text, swl_show_hz(change->after_hz).text);
        swl_find_in_device(model, SWL_FINDING_CLOCK, device,
                           "has a counter%s that %s between %s and %s into the run%s, so bounds "
                           "there are wider; `swimlane info` lists its segments. Unless a debugger "
                           "halted it, " KEEP_IT_RUNNING,
                           counter,
                           change->stepped_back ? "stepped back" : "paused or changed rate",
                           since_start(model, device->rank, change->begin).text,
                           since_start(model, device->rank, change->end).text, rates);
    }
}

/* Of the lanes that share a clock. */
struct stamps {
    uint64_t markers;
    bool differ;
};

static struct stamps survey_stamps(const struct swl_model *model,
                                   const struct swl_timeline_epoch *epoch, size_t first, size_t end)
{
    const struct swl_timeline_device *device = epoch->device;
    const struct swl_survey *earliest = NULL;
    struct stamps stamps = { 0 };
    for (size_t i = first; i < end; i++) {
        const struct swl_track *track = swl_track_find(
            device->rank, device->meta.device, device->lanes[i].meta.lane, epoch->meta.epoch);
        const struct swl_survey *survey = track ? &model->trails[track->index].survey : NULL;
        if (!survey || !survey->stamped)
            continue;
        stamps.markers += device->lanes[i].markers.kept / device->lanes[i].track_count;
        earliest = earliest ? earliest : survey;
        stamps.differ |= survey->first_ticks != earliest->first_ticks ||
                         survey->last_header.last_ticks != earliest->first_ticks;
    }
    return stamps;
}

static bool stands_still(const struct swl_model *model, const struct swl_timeline_epoch *epoch,
                         size_t index)
{
    const struct swl_clock_report *report = swl_clock_report(epoch->clocks[index]);
    size_t end = epoch->meta.counter.per_lane ? index + 1 : epoch->device->lane_count;
    struct stamps stamps = survey_stamps(model, epoch, index, end);
    return !stamps.differ && stamps.markers &&
           (report->faults.stands_still ||
            (stamps.markers >= STILL_MARKERS && report->measured_hz == 0));
}

static void doubt_rate(struct swl_model *model, const struct swl_timeline_epoch *epoch,
                       const char *counter, const struct swl_clock_report *report)
{
    double declared_hz = (double)epoch->meta.counter.declared_hz;
    if (report->contradictions > MOST_CHANGES_NAMED)
        swl_find_in_device(model, SWL_FINDING_CLOCK, epoch->device,
                           "has a counter%s that paused or changed rate at least %s times, so its "
                           "bounds are wide: it stops in sleep or under a debugger, or follows the "
                           "core's clock or QEMU's -icount; " KEEP_IT_RUNNING,
                           counter, swl_show_count(report->contradictions).text);
    else if (model->hosts.count)
        doubt_changes(model, epoch->device, counter, report);
    if (report->may_sleep && report->contradictions <= MOST_CHANGES_NAMED)
        swl_find_in_device(model, SWL_FINDING_CLOCK, epoch->device,
                           "has a counter%s that falls behind its declared rate and may stop in "
                           "sleep, so its bounds are wide; " KEEP_IT_RUNNING
                           ", and declare that rate",
                           counter);
    if (report->far_from_declared && !report->change_count)
        swl_find_in_device(model, SWL_FINDING_NOTE, epoch->device,
                           "has a counter%s that runs at %s, %+.0f ppm from the declared %s; "
                           "times use the measured rate, but correct the declared one",
                           counter, swl_show_hz(report->measured_hz).text,
                           (report->measured_hz / declared_hz - 1) * 1e6,
                           swl_show_hz(declared_hz).text);
}

static void doubt_clock(struct swl_model *model, const struct swl_timeline_epoch *epoch,
                        size_t index)
{
    const struct swl_timeline_device *device = epoch->device;
    const struct swl_clock_report *report = swl_clock_report(epoch->clocks[index]);
    char counter[64] = "", *end = counter;
    if (epoch->meta.counter.per_lane)
        end += sprintf(end, " on lane %" PRIu32, device->lanes[index].meta.lane);
    if (device->epoch_count > 1)
        sprintf(end, " in epoch %" PRIu32, epoch->meta.epoch);
    if (report->faults.foreign_register)
        swl_find_in_device(model, SWL_FINDING_NOTE, device,
                           "has a counter register%s that disagrees with the lanes' stamps, and is "
                           "left out; read all %" PRIu32 " bits of the lanes' own counter, with "
                           "counter= and counter_bits=, or read none",
                           counter, epoch->meta.counter.bits);
    if (stands_still(model, epoch, index)) {
        swl_find_in_device(model, SWL_FINDING_CLOCK, device,
                           "has a counter%s that stands still, so no length is known; start the "
                           "counter before swl_device_start()",
                           counter);
        return;
    }
    if (report->faults.counts_down) {
        swl_find_in_device(model, SWL_FINDING_CLOCK, device,
                           "has a counter%s that counts down, so no length is known; " COUNT_UP,
                           counter);
        return;
    }
    doubt_rate(model, epoch, counter, report);
    if (report->rejected_facts)
        swl_find_in_device(model, SWL_FINDING_CLOCK, device,
                           "has a counter%s with %s reading%s that contradict the others and are "
                           "left out; run `swimlane probe` on it",
                           counter, swl_show_count(report->rejected_facts).text,
                           swl_plural(report->rejected_facts));
}

void swl_doubt_clocks(struct swl_model *model, const struct swl_timeline_epoch *epoch)
{
    for (size_t i = 0; i < epoch->clock_count; i++)
        if (epoch->clocks[i])
            doubt_clock(model, epoch, i);
}

/* Whether the symptoms in its stamps have been given their cause already. */
static bool is_known_to_count_down(const struct swl_timeline_epoch *epoch)
{
    for (size_t i = 0; i < epoch->clock_count; i++)
        if (epoch->clocks[i] && swl_clock_report(epoch->clocks[i])->faults.counts_down)
            return true;
    return false;
}

static void doubt_steps_back(struct swl_model *model, const struct swl_timeline_epoch *epoch)
{
    uint64_t markers = survey_stamps(model, epoch, 0, epoch->device->lane_count).markers;
    bool mostly = epoch->steps_back > 2 && epoch->steps_back > markers / 4 * 3;
    bool habitual = mostly || epoch->steps_back >= HABITUAL_STEPS_BACK;
    swl_find_in_device(model, habitual ? SWL_FINDING_CLOCK : SWL_FINDING_NOTE, epoch->device,
                       "has a counter that stepped back %s time%s, which reads as no time "
                       "passing; %s",
                       swl_show_count(epoch->steps_back).text, swl_plural(epoch->steps_back),
                       mostly     ? "most likely it counts down: " COUNT_UP
                       : habitual ? "most likely two contexts or cores write to one lane, or it "
                                    "counts down: give each context a lane of its own, and run "
                                    "`swimlane probe`"
                                  : "run `swimlane probe` on it");
}

void swl_doubt_stamps(struct swl_model *model, const struct swl_timeline_epoch *epoch)
{
    if (is_known_to_count_down(epoch))
        return;
    if (epoch->ambiguous_stamps)
        swl_find_in_device(model, SWL_FINDING_CLOCK, epoch->device,
                           "has %s stamp%s that more than one wrap of its %" PRIu32
                           "-bit counter would fit; call swl_lane_poll() when idle or, if the "
                           "counter stops or counts down, extend it to 64 bits in the port%s",
                           swl_show_count(epoch->ambiguous_stamps).text,
                           swl_plural(epoch->ambiguous_stamps), epoch->meta.counter.bits,
                           epoch->placed ? "" : READ_A_DUMP);
    if (epoch->steps_back)
        doubt_steps_back(model, epoch);
}
