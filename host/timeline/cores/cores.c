#include "timeline/cores/cores.h"

#include "base/order.h"
#include "swl_region.h"
#include "timeline/doubts/findings.h"
#include "timeline/pass.h"

#define FAR_NS (INT64_MAX / 4)

/* A stint of a track's own, and how much it had before that. */
struct holding {
    const struct swl_core *core;
    const struct swl_stint *stint;
    int64_t before_ns;
    int64_t doubts; /* differs between two if something unknown lies between them */
};

struct swl_tenure {
    SWL_ARRAY(struct holding) holdings;
};

struct gathering {
    struct swl_model *model;
    struct swl_cores *cores; /* until the sweep, their stints are claims, which may overlap */
    struct swl_map places;   /* of the cores, by epoch and number */
    size_t turns;
    struct swl_error *error;
};

/* Times on counters of the lanes' own compare only once they are placed. */
static bool is_comparable(const struct swl_track *track)
{
    return track->timed && (track->placed || !track->epoch->meta.counter.per_lane);
}

static bool is_tied(const struct swl_track *track)
{
    return track->lane->meta.tied && is_comparable(track);
}

/* Other tied lanes, such as a main loop's, have the core whenever none of these claims it. */
static bool makes_claims(const struct swl_track *track)
{
    uint32_t role = track->lane->meta.role;
    return is_tied(track) && (role == SWL_ANNOTATION || role == SWL_INTERRUPT);
}

static struct swl_core *core_of(struct gathering *gathering, const struct swl_track *track)
{
    uint64_t epoch = (uint64_t)(track->epoch - gathering->model->epochs);
    uint32_t number = track->lane->meta.core;
    uint32_t place = swl_map_get(&gathering->places, epoch, number);
    struct swl_cores *cores = gathering->cores;
    if (place == SWL_MAP_NONE &&
        (!swl_map_put(&gathering->places, epoch, number, place = (uint32_t)cores->all.count) ||
         !swl_array_append(&cores->all, (struct swl_core){ number, .track = track })))
        return NULL;
    return &cores->all.items[place];
}

static int claim(struct gathering *gathering, const struct swl_track *track, struct swl_stint stint)
{
    struct swl_core *core = core_of(gathering, track);
    if (++gathering->turns > SWL_MOST_TURNS)
        return 0;
    return core && swl_array_append(&core->stints, stint) ? 0 : swl_fail_memory(gathering->error);
}

static int doubt(struct gathering *gathering, const struct swl_track *track, int64_t begin_ns,
                 int64_t end_ns)
{
    return claim(gathering, track,
                 (struct swl_stint){ begin_ns, end_ns, .kind = SWL_HOLDER_UNKNOWN });
}

static const struct swl_track *thread_track(const struct swl_batch *batch, size_t row)
{
    const struct swl_timeline_lane *lane = batch->track->lane;
    const struct swl_track *track =
        batch->traits[row].has_task && batch->task[row] < UINT32_MAX
            ? swl_track_find(lane->device->rank, lane->meta.device, (uint32_t)batch->task[row],
                             batch->track->epoch->meta.epoch)
            : NULL;
    return track && is_comparable(track) && !makes_claims(track) ? track : NULL;
}

static int take_batch(void *context, const struct swl_batch *batch)
{
    const struct swl_track *track = batch->track;
    bool interrupts = track->lane->meta.role == SWL_INTERRUPT;
    int rc = 0;
    for (size_t row = 0; makes_claims(track) && rc == 0 && row < batch->count; row++) {
        struct swl_traits traits = batch->traits[row];
        struct swl_stint stint = { batch->begin_ns[row], batch->end_ns[row],
                                   .label = batch->label[row] };
        if (traits.kind != SWL_SPAN_NESTED)
            continue;
        /* One thread inside another: a switch out is missing. */
        if (traits.state >= SWL_SPAN_PARTIAL || (traits.depth && !interrupts)) {
            rc = doubt(context, track, stint.begin_ns, stint.end_ns);
        } else if (!traits.depth) {
            stint.kind = interrupts ? SWL_HOLDER_INTERRUPT : SWL_HOLDER_THREAD;
            stint.track = interrupts ? track : thread_track(batch, row);
            stint.end_ns = traits.state == SWL_SPAN_CLOSED ? stint.end_ns : FAR_NS;
            rc = claim(context, track, stint);
        }
    }
    return rc;
}

static int take_hole(void *context, const struct swl_hole *hole)
{
    return makes_claims(hole->track) ? doubt(context, hole->track, hole->begin_ns, hole->end_ns)
                                     : 0;
}

/* What a lane's markers cannot tell: before those that are left, and after those that are seen. */
static int claim_edges(struct gathering *gathering, const struct swl_track *track)
{
    const struct swl_trail *trail = &gathering->model->trails[track->index];
    int64_t known_ns = track->epoch->meta.handover ? track->begin_ns : trail->retained_ns;
    uint32_t flags = trail->survey.last_header.flags;
    int rc = 0;
    if (!makes_claims(track))
        return claim(gathering, track, (struct swl_stint){ -FAR_NS, FAR_NS, .track = track });
    if (known_ns != INT64_MIN)
        rc = doubt(gathering, track, -FAR_NS, known_ns);
    if (rc == 0 && flags & (SWL_LANE_UNPUBLISHED | SWL_LANE_DROPPING))
        rc = doubt(gathering, track, track->end_ns, FAR_NS);
    return rc < 0 || core_of(gathering, track) ? rc : swl_fail_memory(gathering->error);
}

static int gather_rank(struct gathering *gathering, size_t rank_index)
{
    const struct swl_rank_source *source = &gathering->model->sources.items[rank_index];
    const struct swl_track *tracks = &gathering->model->tracks[source->first_track];
    struct swl_visitor visitor = { gathering, take_batch, .hole = take_hole };
    struct swl_pass scout = { gathering->model, rank_index, &visitor, gathering->error,
                              .unfiltered = true };
    bool any = false;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < source->track_count; i++) {
        any |= is_tied(&tracks[i]);
        rc = is_tied(&tracks[i]) ? claim_edges(gathering, &tracks[i]) : 0;
    }
    return rc == 0 && any ? swl_pass_run(&scout) : rc;
}

static int by_begin(const void *left, const void *right)
{
    const struct swl_stint *one = left, *other = right;
    return SWL_ORDER(one->begin_ns, other->begin_ns)   ?: SWL_ORDER(other->end_ns, one->end_ns)
           ?: SWL_ORDER(one->kind, other->kind)
           ?: SWL_ORDER((uintptr_t)one->track, (uintptr_t)other->track);
}

static struct swl_extent extent_of(const struct swl_core *core)
{
    const struct swl_timeline_device *device = core->track->lane->device;
    struct swl_extent extent = { FAR_NS, -FAR_NS };
    for (const struct swl_timeline_lane *lane = device->lanes;
         lane < device->lanes + device->lane_count; lane++)
        for (const struct swl_track *track = lane->tracks; track < lane->tracks + lane->track_count;
             track++)
            if (track->epoch == core->track->epoch && is_comparable(track))
                swl_extent_widen(&extent, track->begin_ns, track->end_ns);
    return extent;
}

/* For each kind, the claims that have begun, the latest last. */
struct sweep {
    SWL_ARRAY(struct swl_stint *) begun[SWL_HOLDER_UNKNOWN + 1];
    SWL_ARRAY(struct swl_stint) stints;
    struct swl_stint nobody, *last;
};

static struct swl_stint *holder_at(struct sweep *sweep, int64_t now_ns)
{
    for (size_t kind = SWL_COUNT(sweep->begun); kind-- > 0;) {
        __typeof__(*sweep->begun) *begun = &sweep->begun[kind];
        while (begun->count && begun->items[begun->count - 1]->end_ns <= now_ns)
            begun->count--;
        if (begun->count)
            return begun->items[begun->count - 1];
    }
    return &sweep->nobody;
}

static bool advance(struct sweep *sweep, int64_t *now_ns, int64_t until_ns)
{
    while (*now_ns < until_ns) {
        struct swl_stint *holder = holder_at(sweep, *now_ns), stint = *holder;
        stint.begin_ns = *now_ns;
        stint.end_ns = *now_ns = SWL_MIN(holder->end_ns, until_ns);
        if (stint.track && stint.kind == SWL_HOLDER_NONE)
            stint.kind = SWL_HOLDER_THREAD;
        if (holder == sweep->last)
            sweep->stints.items[sweep->stints.count - 1].end_ns = stint.end_ns;
        else if (!swl_array_append(&sweep->stints, stint))
            return false;
        holder->resumes = true;
        sweep->last = holder;
    }
    return true;
}

/* Replaces the core's claims by stints. */
static bool sweep_core(struct swl_core *core)
{
    struct sweep sweep = { .nobody = { -FAR_NS, FAR_NS, .kind = SWL_HOLDER_NONE } };
    struct swl_extent extent = extent_of(core);
    bool fine = true, has_threads = false;
    swl_array_sort(&core->stints, by_begin);
    for (size_t i = 0; i < core->stints.count; i++)
        has_threads |= core->stints.items[i].kind == SWL_HOLDER_THREAD;
    for (size_t i = 0; fine && i < core->stints.count; i++) {
        struct swl_stint *next = &core->stints.items[i];
        fine = (has_threads && next->kind == SWL_HOLDER_NONE) ||
               (advance(&sweep, &extent.begin_ns, SWL_MIN(next->begin_ns, extent.end_ns)) &&
                swl_array_append(&sweep.begun[next->kind], next));
    }
    fine = fine && advance(&sweep, &extent.begin_ns, extent.end_ns);
    for (size_t kind = 0; kind < SWL_COUNT(sweep.begun); kind++)
        free(sweep.begun[kind].items);
    free(core->stints.items);
    core->stints =
        (__typeof__(core->stints)){ sweep.stints.items, sweep.stints.count, sweep.stints.capacity };
    return fine;
}

static bool deal_stints(struct swl_cores *cores, const struct swl_core *core)
{
    int64_t doubts = 0;
    for (size_t i = 0; i < core->stints.count; i++) {
        const struct swl_stint *stint = &core->stints.items[i];
        doubts += stint->kind == SWL_HOLDER_UNKNOWN;
        if (stint->track && !swl_array_append(&cores->tenures[stint->track->index].holdings,
                                              (struct holding){ core, stint, 0, doubts }))
            return false;
    }
    return true;
}

static int by_stint(const void *left, const void *right)
{
    const struct holding *one = left, *other = right;
    return SWL_ORDER(one->stint->begin_ns, other->stint->begin_ns)
               ?: SWL_ORDER(one->core, other->core);
}

static bool is_unknown_between(const struct holding *last, const struct holding *next,
                               int64_t last_doubts)
{
    const struct swl_stint *stint = last->stint + 1;
    if (last->core == next->core)
        return next->doubts != last_doubts;
    /* It has moved: either core may have run it in a stretch of which nothing is known. */
    for (; stint < swl_array_end(&last->core->stints) && stint->begin_ns < next->stint->begin_ns;
         stint++)
        if (stint->kind == SWL_HOLDER_UNKNOWN)
            return true;
    for (stint = next->stint;
         stint > next->core->stints.items && stint[-1].end_ns > last->stint->end_ns; stint--)
        if (stint[-1].kind == SWL_HOLDER_UNKNOWN)
            return true;
    return next->stint->begin_ns < last->stint->end_ns;
}

/* Until now `doubts` has counted the unknown stints of each holding's own core. */
static void sum_tenure(struct swl_tenure *tenure)
{
    struct holding *holdings = tenure->holdings.items;
    swl_array_sort(&tenure->holdings, by_stint);
    int64_t last_doubts = holdings ? holdings->doubts : 0;
    for (size_t i = 1; i < tenure->holdings.count; i++) {
        const struct holding *last = &holdings[i - 1];
        bool unknown = is_unknown_between(last, &holdings[i], last_doubts);
        last_doubts = holdings[i].doubts;
        holdings[i].doubts = last->doubts + unknown;
        holdings[i].before_ns = last->before_ns + last->stint->end_ns - last->stint->begin_ns;
    }
}

static bool settle(struct swl_cores *cores, size_t track_count)
{
    if (!(cores->tenures = calloc(track_count, sizeof *cores->tenures)))
        return false;
    cores->track_count = track_count;
    for (size_t i = 0; i < cores->all.count; i++)
        if (!sweep_core(&cores->all.items[i]) || !deal_stints(cores, &cores->all.items[i]))
            return false;
    for (size_t i = 0; i < track_count; i++)
        sum_tenure(&cores->tenures[i]);
    return true;
}

int swl_cores_gather(struct swl_timeline *timeline, struct swl_cores *cores,
                     struct swl_error *error)
{
    struct gathering gathering = { (struct swl_model *)timeline, cores, .error = error };
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < timeline->rank_count; i++)
        rc = gather_rank(&gathering, i);
    swl_map_free(&gathering.places);
    if (gathering.turns > SWL_MOST_TURNS) {
        swl_find(gathering.model, SWL_FINDING_NOTE,
                 "time on the core is left out, since there are more than %u switches and "
                 "interrupts; read fewer captures at once, or record less with --keep or --trigger",
                 SWL_MOST_TURNS);
        swl_cores_free(cores);
    }
    return rc < 0 || !cores->all.count || settle(cores, timeline->track_count)
               ? rc
               : swl_fail_memory(error);
}

/* How many of the track's stints begin no later than that. */
static size_t count_begun(const struct swl_tenure *tenure, int64_t ns)
{
    return SWL_COUNT_WHILE(i, tenure->holdings.count,
                           tenure->holdings.items[i].stint->begin_ns <= ns);
}

static const struct holding *holding_by(const struct swl_tenure *tenure, int64_t ns)
{
    size_t count = count_begun(tenure, ns);
    return count ? &tenure->holdings.items[count - 1] : NULL;
}

static int64_t held_by(const struct holding *holding, int64_t ns)
{
    return holding->before_ns + SWL_MIN(ns, holding->stint->end_ns) - holding->stint->begin_ns;
}

int64_t swl_cores_time_on(const struct swl_cores *cores, const struct swl_track *track,
                          int64_t begin_ns, int64_t end_ns)
{
    const struct swl_tenure *tenure = &cores->tenures[track->index];
    const struct holding *first = holding_by(tenure, begin_ns), *last = holding_by(tenure, end_ns);
    return first && first->doubts == last->doubts
               ? SWL_MIN(held_by(last, end_ns) - held_by(first, begin_ns), end_ns - begin_ns)
               : -1;
}

/* A thread that marks while the hooks say that it has no core is not the thread they speak of. */
static bool had_core(const struct swl_tenure *tenure, int64_t ns)
{
    const struct holding *holding = holding_by(tenure, ns);
    return holding && ns <= holding->stint->end_ns;
}

bool swl_cores_know(const struct swl_cores *cores, const struct swl_batch *batch, size_t row)
{
    const struct swl_tenure *tenure = &cores->tenures[batch->track->index];
    struct swl_traits traits = batch->traits[row];
    return traits.kind == SWL_SPAN_NESTED && traits.state == SWL_SPAN_CLOSED &&
           traits.phase != SWL_PHASE_START && had_core(tenure, batch->begin_ns[row]) &&
           had_core(tenure, batch->end_ns[row]) &&
           swl_cores_time_on(cores, batch->track, batch->begin_ns[row], batch->end_ns[row]) >= 0;
}

bool swl_cores_next_absence(const struct swl_cores *cores, const struct swl_track *track,
                            int64_t begin_ns, int64_t end_ns, size_t *at,
                            struct swl_absence *absence)
{
    const struct swl_tenure *tenure = &cores->tenures[track->index];
    const struct holding *holdings = tenure->holdings.items;
    if (!*at)
        *at = SWL_MAX(count_begun(tenure, begin_ns), 1);
    for (; *at <= tenure->holdings.count && holdings[*at - 1].stint->end_ns < end_ns; ++*at) {
        const struct holding *last = &holdings[*at - 1];
        const struct swl_stint *stints_end = last->core->stints.items + last->core->stints.count;
        *absence = (struct swl_absence){ last->core, last->stint + 1, last->stint + 1,
                                         last->stint->end_ns, end_ns };
        if (*at < tenure->holdings.count)
            absence->end_ns = SWL_MIN(end_ns, last[1].stint->begin_ns);
        if (absence->begin_ns < begin_ns)
            continue;
        while (absence->end < stints_end && absence->end->begin_ns < absence->end_ns &&
               absence->end->kind != SWL_HOLDER_UNKNOWN)
            absence->end++;
        if (absence->end == absence->first)
            continue;
        absence->end_ns = SWL_MIN(absence->end_ns, absence->end[-1].end_ns);
        ++*at;
        return true;
    }
    return false;
}

const char *swl_stint_name(const struct swl_stint *stint)
{
    return stint->label ? stint->label->text : stint->track ? stint->track->lane->meta.name : NULL;
}

void swl_cores_free(struct swl_cores *cores)
{
    for (size_t i = 0; i < cores->all.count; i++)
        free(cores->all.items[i].stints.items);
    for (size_t i = 0; i < cores->track_count; i++)
        free(cores->tenures[i].holdings.items);
    free(cores->all.items);
    free(cores->tenures);
    *cores = (struct swl_cores){ 0 };
}
