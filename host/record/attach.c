/* Takes hold of a region, notices when it is wiped or gone, and lets it go. */
#include "base/host_clock.h"
#include "record/geometry.h"
#include "record/source.h"

#include <stdlib.h>
#include <unistd.h>

#define PATIENCE_NS 1000000000 /* before the user hears what the runner is waiting for */
#define VANISH_NS 2000000000   /* a reset may hide the region for so long */
#define COOKIE_COMPLETED 2u    /* set as a runner leaves, if its capture has all that it drained */

static bool is_as_planned(const struct swl_source_state *source,
                          const struct swl_region_header *header)
{
    struct swl_region_header planned = source->planned;
    planned.optional_features = header->optional_features;
    return !memcmp(header, &planned, sizeof planned);
}

static bool holds_markers(const struct swl_source_state *source,
                          const struct swl_region_header *header)
{
    for (uint32_t i = 0; i < header->lane_count; i++) {
        uint32_t head, tail, at = swl_lane_slot_at(header, i);
        if (!swl_source_read(source, header->device_offset + at, &head, 4) &&
            !swl_source_read(source, header->host_offset + at, &tail, 4) &&
            (head & ~SWL_HEAD_FLAGS) != tail)
            return true;
    }
    return false;
}

/* Decides, before anything is written anywhere, whether this region can be recorded. */
int swl_attach_inspect(struct swl_source_state *source, const struct swl_source_options *options,
                       struct swl_error *error)
{
    struct swl_region_header header;
    enum swl_region_look look = swl_geometry_read(source->transport, &header, error);
    source->host_clock = options->host_clock;
    source->owns_memory = options->layout.lanes && !source->session->look_only;
    if (!source->owns_memory) {
        source->planned.lane_count = look == SWL_LOOKS_VALID ? header.lane_count : 0;
        bool waits = look == SWL_LOOKS_BLANK && !source->session->look_only;
        return look == SWL_LOOKS_VALID || waits ? 0 : error->code;
    }
    if (look != SWL_LOOKS_VALID && look != SWL_LOOKS_BLANK && source->transport->is_file)
        return error->code;
    int rc = swl_geometry_plan(source->transport, &options->layout, &source->planned, error);
    source->planned.required_features = options->overwrite ? SWL_FEATURE_OVERWRITE : 0;
    if (rc == 0 && look == SWL_LOOKS_VALID && !is_as_planned(source, &header) &&
        holds_markers(source, &header))
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s: it holds undrained markers in another layout (lanes=%u,ring=%u%s); "
                        "record it without lanes= first, or remove it",
                        source->transport->name, header.lane_count, header.ring_bytes,
                        header.required_features ? ",full=overwrite" : "");
    return rc;
}

int swl_attach_format(struct swl_source_state *source, struct swl_error *error)
{
    struct swl_region_header header;
    source->waiting_since = swl_host_now();
    if (!source->owns_memory ||
        (swl_geometry_read(source->transport, &header, error) == SWL_LOOKS_VALID &&
         is_as_planned(source, &header)))
        return 0;
    source->seen_from = source->waiting_since; /* no marker can be older */
    if (swl_geometry_format(source->transport, &source->planned) < 0 ||
        swl_geometry_read(source->transport, &header, error) != SWL_LOOKS_VALID)
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "%s: the memory does not keep what is written to it; check that the device "
                        "is on, and offset=",
                        source->transport->name);
    return 0;
}

static int write_patience(struct swl_source_state *source, uint32_t ticks)
{
    uint32_t at = source->geometry.host_offset + offsetof(struct swl_runner_slot, patience_ticks);
    return swl_source_write(source, at, &ticks, sizeof ticks);
}

/* Two declared seconds, as far as a word holds them: longer than any pause of a living runner. */
int swl_attach_set_patience(struct swl_source_state *source)
{
    const struct swl_epoch *epoch = swl_epochs_current(&source->epochs);
    uint64_t hz = epoch ? epoch->meta.counter.declared_hz : 0;
    uint32_t ticks = hz && hz < INT32_MAX ? 2 * (uint32_t)hz : UINT32_MAX - 1;
    return write_patience(source, source->session->block ? ticks : 0);
}

static bool header_stands(const struct swl_source_state *source)
{
    struct swl_region_header header;
    struct swl_error why;
    return swl_geometry_read(source->transport, &header, &why) == SWL_LOOKS_VALID &&
           !memcmp(&header, &source->geometry, sizeof header);
}

/* The cookie tells only of later formatting, so the header is read again after it. */
static int claim(struct swl_source_state *source)
{
    uint32_t at = source->geometry.host_offset + offsetof(struct swl_runner_slot, cookie);
    return swl_source_write(source, at, source->cookie, sizeof source->cookie) ||
           !header_stands(source) || swl_attach_set_patience(source);
}

/* A runner marks each table with the epoch in which it read it. */
static void note_handover(struct swl_source_state *source, const struct swl_runner_slot *earlier)
{
    const struct swl_region_header *geometry = &source->geometry;
    bool drained = false;
    for (uint32_t i = 0; i < geometry->lane_count; i++)
        drained |= ((struct swl_tail_slot *)swl_source_slot(source, swl_source_tail_at(source, i)))
                       ->tail != 0;
    for (uint32_t i = 0; drained && i < geometry->table_count; i++) {
        const struct swl_filter_slot *filter =
            swl_source_slot(source, geometry->host_offset + swl_table_slot_at(geometry, i));
        source->handed_epoch = SWL_MAX(source->handed_epoch, filter->epoch);
    }
    source->handover =
        earlier->cookie[0] & COOKIE_COMPLETED ? SWL_HANDOVER_CLEAN : SWL_HANDOVER_BROKEN;
}

static int take_hold(struct swl_source_state *source, struct swl_error *error)
{
    const struct swl_region_header *geometry = &source->geometry;
    size_t bytes = geometry->labels_offset - geometry->host_offset;
    free(source->slots);
    if (!(source->slots = malloc(bytes)))
        return swl_fail_memory(error);
    if (swl_source_read(source, geometry->host_offset, source->slots, bytes))
        return SWL_REGION_GONE;
    const struct swl_runner_slot *earlier = swl_source_slot(source, geometry->host_offset);
    source->device = *(struct swl_device_slot *)swl_source_slot(source, geometry->device_offset);
    source->dormant =
        swl_halves(earlier->cookie) && !source->session->look_only && !source->epochs.all.count;
    source->handed_epoch = 0;
    if (source->dormant)
        note_handover(source, earlier);
    /* Lanes may still show answers to earlier pings, which must not pass for answers to new ones.
     */
    source->evidence.ping = SWL_MAX(source->evidence.ping, earlier->ping);
    source->evidence.answering_lane = UINT32_MAX;
    if (getentropy(source->cookie, sizeof source->cookie) < 0)
        source->cookie[1] = (uint32_t)swl_host_now().ns;
    source->cookie[0] = (source->cookie[0] & ~COOKIE_COMPLETED) | 1; /* neither zeros nor ones */
    int rc = swl_cursors_attach(source, error);
    return rc ? rc : claim(source);
}

static void tell_absence(struct swl_source_state *source)
{
    int64_t waited_ns = swl_host_now().ns - source->waiting_since.ns;
    if (source->gone && !source->vanished && waited_ns > VANISH_NS) {
        source->vanished = true;
        swl_warn(&source->session->warner, "the device has vanished: %s", source->absence.message);
    }
    if (!source->gone && !source->attached && !source->absence_told && waited_ns > PATIENCE_NS) {
        source->absence_told = true;
        swl_warn(&source->session->warner, "waiting for a region: %s", source->absence.message);
    }
}

int swl_attach_try(struct swl_source_state *source, struct swl_error *error)
{
    struct swl_transport *transport = source->transport;
    int rc = 0;
    /* A stale file that shows nothing new may be replaced by its next producer. */
    if ((!source->attached || source->dormant) && transport->refresh &&
        (rc = transport->refresh(transport, error)) < 0)
        return rc;
    if (!source->attached) {
        struct swl_host_time now = swl_host_now();
        struct swl_error why;
        enum swl_region_look look = swl_geometry_read(transport, &source->geometry, &why);
        if (look == SWL_LOOKS_VALID) {
            source->attached = (rc = take_hold(source, error)) == 0;
        } else {
            source->absence = why;
            if (look == SWL_LOOKS_BLANK)
                source->seen_from = now;
            if (look == SWL_LOOKS_BLANK && source->owns_memory)
                swl_geometry_format(transport, &source->planned);
        }
    }
    tell_absence(source);
    return rc < 0 ? rc : 0;
}

/* `runner` was copied after whatever it is to vouch for. */
int swl_attach_check(struct swl_source_state *source, const struct swl_runner_slot *runner)
{
    if (source->session->look_only ||
        !memcmp(runner->cookie, source->cookie, sizeof source->cookie))
        return 0;
    /* Formatting leaves zeros. Anything else under an intact header was a stray write. */
    if (!swl_halves(runner->cookie) || !header_stands(source))
        return SWL_REGION_GONE;
    return claim(source);
}

/* Leaves the device as one without a runner: waiting for nobody, with every category on. */
void swl_attach_let_go(struct swl_source_state *source)
{
    const struct swl_region_header *geometry = &source->geometry;
    struct swl_runner_slot runner;
    uint32_t none = 0;
    if (!source->attached ||
        swl_source_read(source, geometry->host_offset, &runner, sizeof runner) ||
        memcmp(runner.cookie, source->cookie, sizeof source->cookie) != 0)
        return;
    for (uint32_t i = 0; source->session->categories && i < geometry->table_count; i++)
        swl_source_write(source, geometry->host_offset + swl_table_slot_at(geometry, i), &none, 4);
    write_patience(source, 0);
    if (source->session->completed)
        swl_source_write(source, geometry->host_offset + offsetof(struct swl_runner_slot, cookie),
                         &(uint32_t){ source->cookie[0] | COOKIE_COMPLETED }, 4);
    source->evidence.answering_lane = UINT32_MAX;
    swl_evidence_ping(source); /* lanes look again only after a ping */
    source->attached = false;
}
