/* Walks a capture, whole or through a selection: each span must be the model's, and none missing.
 */
#include "check.h"
#include "clock/clock.h"
#include "links.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#define CATEGORIES 2

struct trail {
    int64_t from_ns, to_ns;
    int64_t children_ns[MOST_DEPTH + 1]; /* of the span that is yet to come at each depth */
    /* Likewise, what closed spans of each name and category cover. The last of each is the waits'.
     */
    int64_t name_ns[MOST_DEPTH + 1][PROGRAM_NAMES + 1], category_ns[MOST_DEPTH + 1][CATEGORIES + 1];
    int64_t flight_ns;
    uint32_t announced;
    int64_t hole_end_ns;
};

struct walk {
    struct trial *trial;
    const struct swl_selection *selection; /* NULL = all */
    struct swl_timeline *timeline;
    struct trail *trails;
    uint64_t drawn_lost[PROGRAM_LANES];
    struct arrows arrows;
    bool wants_starts;
};

static bool reaches(const struct trail *trail, int64_t begin_ns, int64_t end_ns)
{
    return begin_ns == end_ns ? trail->from_ns <= begin_ns && end_ns <= trail->to_ns
                              : trail->from_ns < end_ns && begin_ns < trail->to_ns;
}

static bool is_selected(const struct walk *walk, const struct entry *entry)
{
    const struct swl_selection *selection = walk->selection;
    const struct step *step = first_step(entry->span);
    const char text[] = { (char)('a' + step->name), 0 };
    bool lane = !selection || !selection->lane_count || selection->lanes[0] == step->lane;
    return lane && (!selection || !selection->name_glob ||
                    (entry->span->shape != WAITING && !fnmatch(selection->name_glob, text, 0)));
}

/* Children come before their parent, which is announced before them. */
static void check_nesting(struct walk *walk, const struct swl_span *span, bool opened)
{
    struct trail *trail = &walk->trails[span->track->index];
    int64_t inside_ns = (span->end.ns < trail->to_ns ? span->end.ns : trail->to_ns);
    int64_t first_ns = span->begin.ns > trail->from_ns ? span->begin.ns : trail->from_ns;
    inside_ns = inside_ns > first_ns ? inside_ns - first_ns : 0;
    if (span->inside_ns != inside_ns)
        trial_fail(walk->trial, "tick %" PRIu64 ": %" PRId64 " ns inside the window, not %" PRId64,
                   span->begin.ticks, span->inside_ns, inside_ns);
    trail->announced -= opened;
    if (span->kind == SWL_SPAN_KEYED || (walk->selection && walk->selection->name_glob))
        return;
    int64_t self_ns = inside_ns - trail->children_ns[span->depth];
    trail->children_ns[span->depth] = 0;
    if (span->depth)
        trail->children_ns[span->depth - 1] += inside_ns;
    if (span->self_ns != self_ns || trail->announced != span->depth * walk->wants_starts)
        trial_fail(walk->trial,
                   "tick %" PRIu64 ": %" PRId64 " ns of its own, not %" PRId64
                   "; or %u announced at depth %u",
                   span->begin.ticks, span->self_ns, self_ns, trail->announced, span->depth);
}

static void take_span(struct walk *walk, const struct swl_span *span, bool opened)
{
    static const enum shape shapes[] = { [SWL_SPAN_NESTED] = NESTED,
                                         [SWL_SPAN_KEYED] = KEYED,
                                         [SWL_SPAN_INSTANT] = MOMENT,
                                         [SWL_SPAN_WAIT] = WAITING };
    struct entry *entry = trial_match(walk->trial, span, shapes[span->kind]);
    check_nesting(walk, span, opened);
    arrows_note(&walk->arrows, entry, span);
}

/* What was covered within the span. Its parent inherits that, or all of the span if it counts. */
static int64_t hand_up(int64_t *covered_ns, size_t kinds, uint32_t own, const struct swl_span *span)
{
    int64_t *within_ns = covered_ns + (span->depth + 1) * kinds, *beside_ns = within_ns - kinds;
    int64_t own_ns = within_ns[own];
    if (span->state == SWL_SPAN_CLOSED)
        within_ns[own] = span->inside_ns;
    for (size_t i = 0; i < kinds; i++) {
        beside_ns[i] += within_ns[i];
        within_ns[i] = 0;
    }
    return own_ns;
}

/* Time counts once: a span is told how much of it is already in its name's and category's totals.
 */
static void check_recursion(struct walk *walk, const struct swl_span *span, int64_t same_name_ns,
                            int64_t same_category_ns)
{
    struct trail *trail = &walk->trails[span->track->index];
    uint32_t name = SWL_MIN(name_number(span->label), PROGRAM_NAMES);
    uint32_t category = name < PROGRAM_NAMES ? name % CATEGORIES : CATEGORIES;
    if (span->kind == SWL_SPAN_KEYED || (walk->selection && walk->selection->name_glob))
        return;
    if (hand_up((int64_t *)trail->name_ns, PROGRAM_NAMES + 1, name, span) != same_name_ns ||
        hand_up((int64_t *)trail->category_ns, CATEGORIES + 1, category, span) != same_category_ns)
        trial_fail(walk->trial,
                   "tick %" PRIu64 ": its name covers %" PRId64 " ns of it, and its "
                   "category %" PRId64,
                   span->begin.ticks, same_name_ns, same_category_ns);
}

static int take_batch(void *context, const struct swl_batch *batch)
{
    struct walk *walk = context;
    for (size_t row = 0; row < batch->count; row++) {
        struct swl_span span = swl_batch_span(batch, row);
        if (batch->traits[row].phase == SWL_PHASE_START) {
            walk->trails[batch->track->index].announced++;
            continue;
        }
        if (span.kind == SWL_SPAN_KEYED)
            walk->trails[batch->track->index].flight_ns += batch->flight_ns[row];
        coverage.on_fast_path += batch->traits[row].on_line;
        take_span(walk, &span, batch->traits[row].phase == SWL_PHASE_FINISH);
        check_recursion(walk, &span, batch->traits[row].recurs ? batch->same_name_ns[row] : 0,
                        batch->same_category_ns[row]);
    }
    return 0;
}

static int take_sample(void *context, const struct swl_sample *sample)
{
    struct swl_span span = { sample->track,           sample->label,       .has_begin = true,
                             .has_end = true,         .begin = sample->at, .end = sample->at,
                             .self_ns = sample->value };
    trial_match(((struct walk *)context)->trial, &span, SAMPLE);
    return 0;
}

static int take_hole(void *context, const struct swl_hole *hole)
{
    struct walk *walk = context;
    struct trail *trail = &walk->trails[hole->track->index];
    if (hole->cause != SWL_HOLE_DROPPED || !hole->counted || hole->end_ns < hole->begin_ns ||
        hole->begin_ns < trail->hole_end_ns || hole->end_ns < trail->from_ns ||
        hole->begin_ns > trail->to_ns)
        trial_fail(walk->trial, "lane %u has a wrong hole from %" PRId64 " to %" PRId64 " ns",
                   hole->track->lane->meta.lane, hole->begin_ns, hole->end_ns);
    trail->hole_end_ns = hole->end_ns;
    walk->drawn_lost[hole->track->lane->meta.lane] += hole->markers;
    coverage.holes++;
    return 0;
}

static const struct trail *trail_of(const struct walk *walk, const struct step *step)
{
    for (size_t i = 0; i < walk->timeline->track_count; i++) {
        const struct swl_track *track = &walk->timeline->tracks[i];
        if (track->lane->meta.lane == step->lane && track->epoch->meta.epoch == step->epoch)
            return &walk->trails[i];
    }
    return NULL;
}

/* What is kept starts where every lane's markers are: a span that reaches past that must come. */
static bool is_retained(const struct walk *walk, const struct entry *entry)
{
    const struct trail *trail = trail_of(walk, first_step(entry->span));
    const struct expected *span = entry->span;
    if (!walk->timeline->markers.evicted || span->states == STILL_OPEN)
        return true;
    int64_t end_ns = span->end ? span->end->ns : first_step(span)->ns;
    return trail && walk->trial->program->script.direct && !walk->trial->program->sleepy &&
           walk->timeline->tracks[trail - walk->trails].placed && end_ns - 1000000 > trail->from_ns;
}

static bool must_come(const struct walk *walk, const struct entry *entry)
{
    if (!walk->selection)
        return !entry->span->optional && is_retained(walk, entry);
    return entry->known && is_selected(walk, entry) &&
           reaches(trail_of(walk, first_step(entry->span)), entry->begin_ns, entry->end_ns);
}

/* One that only touches the window's edge, or never ends, may be started before that is known. */
static bool may_come(const struct walk *walk, const struct entry *entry)
{
    const struct trail *trail = trail_of(walk, first_step(entry->span));
    return !walk->selection || (is_selected(walk, entry) && entry->begin_ns <= trail->to_ns &&
                                (entry->end_ns >= trail->from_ns || !entry->span->end));
}

static void check_presence(struct walk *walk)
{
    struct trial *trial = walk->trial;
    for (struct entry *entry = trial->entries; entry < trial->entries + trial->count; entry++) {
        bool wanted = must_come(walk, entry);
        if (wanted ? !entry->found : entry->found && !may_come(walk, entry))
            trial_fail(trial, "the span of step %td %s",
                       first_step(entry->span) - trial->program->script.steps,
                       wanted ? "is missing" : "is not selected, and came");
        entry->known |= entry->found;
        coverage.windowed += entry->found && walk->selection && walk->selection->has_to;
    }
    for (size_t i = 0; i < walk->timeline->track_count; i++)
        if (walk->trails[i].announced)
            trial_fail(trial, "track %zu announced spans that never came", i);
}

static int earliest_first(const void *a, const void *b)
{
    const struct entry *one = a, *other = b;
    return (one->begin_ns > other->begin_ns) - (one->begin_ns < other->begin_ns);
}

/* The time in which any keyed span of a track ran. Ambiguous begins may be out of their order. */
static void check_flight(const struct walk *walk, const struct swl_track *track)
{
    const struct trial *trial = walk->trial;
    const struct trail *trail = &walk->trails[track->index];
    int64_t covered_ns = 0, until_ns = trail->from_ns;
    size_t count = 0;
    for (size_t i = 0; i < trial->count; i++) {
        const struct step *begin = trial->entries[i].span->begin;
        if (trial->entries[i].found && begin && trail_of(walk, begin) == trail &&
            begin->fate == DROPPED)
            return; /* it may have stood aside, among the keyed ones */
    }
    struct entry *keyed = calloc(trial->count + 1, sizeof *keyed);
    if (!keyed)
        abort();
    for (const struct entry *entry = trial->entries; entry < trial->entries + trial->count; entry++)
        if (entry->found && entry->span->shape == KEYED && entry->span->begin &&
            trail_of(walk, entry->span->begin) == trail)
            keyed[count++] = *entry;
    qsort(keyed, count, sizeof *keyed, earliest_first);
    for (const struct entry *entry = keyed; entry < keyed + count; entry++) {
        int64_t end_ns = SWL_MIN(entry->end_ns, trail->to_ns);
        if (end_ns > SWL_MAX(until_ns, entry->begin_ns))
            covered_ns += end_ns - SWL_MAX(until_ns, entry->begin_ns);
        until_ns = SWL_MAX(until_ns, end_ns);
    }
    free(keyed);
    if (covered_ns != trail->flight_ns)
        trial_fail(trial, "track %u has %" PRId64 " ns in flight, not %" PRId64, track->index,
                   trail->flight_ns, covered_ns);
}

static void check_totals(const struct walk *walk, const struct swl_timeline_lane *lane, bool whole)
{
    const struct script *script = &walk->trial->program->script;
    const struct swl_marker_totals *totals = &lane->markers;
    uint64_t markers[3] = { 0 }, lost_arguments = 0;
    for (const struct step *step = script->steps; step < script->steps + script->count; step++) {
        markers[step->fate] += is_marker(step) && step->lane == lane->meta.lane;
        lost_arguments +=
            step->verb == ARG && step->lane == lane->meta.lane && step->fate == DROPPED;
    }
    uint64_t drawn = walk->drawn_lost[lane->meta.lane];
    if (totals->kept + totals->evicted != markers[KEPT] || totals->lost != markers[DROPPED] ||
        totals->lost_args != lost_arguments || (totals->evicted && !script->keep_bytes) ||
        drawn > totals->lost ||
        (whole && !walk->timeline->markers.evicted && drawn != totals->lost))
        trial_fail(walk->trial,
                   "lane %u kept %" PRIu64 " and lost %" PRIu64 " with %" PRIu64
                   " arguments, not %" PRIu64 ", %" PRIu64 " and %" PRIu64 "; holes hold %" PRIu64,
                   lane->meta.lane, markers[KEPT], markers[DROPPED], lost_arguments,
                   totals->kept + totals->evicted, totals->lost, totals->lost_args, drawn);
    coverage.evicted += totals->evicted;
}

/* The made-up counter is sound, however seldom the runner looks. */
static void check_counter(const struct walk *walk, const struct swl_timeline_epoch *epoch)
{
    if (!epoch->clock_count || !epoch->clocks[0])
        return;
    struct swl_counter_faults faults = swl_clock_report(epoch->clocks[0])->faults;
    if (faults.foreign_register || faults.counts_down || faults.stands_still)
        trial_fail(walk->trial, "epoch %u is said to have a faulty counter", epoch->meta.epoch);
}

static void find_window(struct walk *walk, const struct swl_track *track)
{
    const struct swl_timeline *timeline = walk->timeline;
    const struct swl_selection *asked = &timeline->selection;
    struct trail *trail = &walk->trails[track->index];
    swl_timeline_window(timeline, track, &trail->from_ns, &trail->to_ns);
    trail->hole_end_ns = INT64_MIN;
    int64_t from_ns = (asked->from_ns < 0 ? timeline->end_ns : timeline->begin_ns) + asked->from_ns;
    int64_t to_ns = (asked->to_ns < 0 ? timeline->end_ns : timeline->begin_ns) + asked->to_ns;
    if (track->placed && !walk->trial->program->script.keep_bytes &&
        (trail->from_ns != (asked->has_from ? from_ns : INT64_MIN) ||
         trail->to_ns != (asked->has_to ? to_ns : INT64_MAX)) &&
        trail->from_ns <= trail->to_ns)
        trial_fail(walk->trial, "the window is from %" PRId64 " to %" PRId64, trail->from_ns,
                   trail->to_ns);
    if (trail->to_ns < trail->from_ns)
        trail->from_ns = INT64_MAX, trail->to_ns = INT64_MIN;
}

void check_walk(struct trial *trial, const char *path, const struct swl_selection *selection)
{
    struct swl_timeline_options options = { .selection = selection ? *selection
                                                                   : (struct swl_selection){ 0 } };
    struct walk walk = { trial, selection, .timeline = trial_read(trial, path, &options) };
    struct swl_visitor visitor = { &walk,
                                   .batch = take_batch,
                                   .wants_starts = walk.wants_starts = below(2),
                                   .sample = take_sample,
                                   .hole = take_hole,
                                   .wants_links = !selection || below(2) };
    struct swl_error error;
    if (!(walk.trails = calloc(walk.timeline->track_count + 1, sizeof *walk.trails)))
        abort();
    for (size_t i = 0; i < walk.timeline->track_count; i++) {
        check_counter(&walk, walk.timeline->tracks[i].epoch);
        find_window(&walk, &walk.timeline->tracks[i]);
    }
    for (size_t i = 0; i < trial->count; i++)
        trial->entries[i].found = false;
    if (swl_timeline_walk(walk.timeline, &visitor, &error) < 0)
        trial_fail(trial, "%s", error.message);
    check_presence(&walk);
    for (size_t i = 0; i < walk.timeline->track_count; i++)
        check_flight(&walk, &walk.timeline->tracks[i]);
    if (!selection)
        check_extents(trial, walk.timeline);
    if (visitor.wants_links)
        arrows_check(&walk.arrows, trial, !selection && !walk.timeline->markers.evicted);
    for (size_t i = 0; i < walk.timeline->lane_count; i++)
        check_totals(&walk, &walk.timeline->lanes[i], !selection);
    trial->begin_ns = walk.timeline->begin_ns;
    trial->end_ns = walk.timeline->end_ns;
    free(walk.trails);
    swl_timeline_close(walk.timeline);
}
