#include "report/usage/usage.h"

#include "base/order.h"
#include "report/summary/ledger.h"
#include "swl_region.h"
#include "timeline/links/launch.h"
#include "timeline/selection/step.h"

#define NEVER UINT64_MAX

/* What the spans that were looked at tell of an account. */
struct notes {
    enum swl_activity activity;
    uint32_t level;
    bool is_step;
    struct swl_visits visits;
};

struct gatherer {
    struct swl_usage *usage;
    const struct swl_timeline *timeline;
    const char *barrier;
    SWL_ARRAY(struct swl_visits) earlier; /* of the last lane of a kind to run a name */
    struct swl_map earlier_places;        /* kind, label -> earlier */
    struct swl_step_counter *counters;    /* by the lane's index */
};

/* Until it is joined, it changes nothing of the gatherer's but what belongs to its own lanes. */
struct share {
    struct gatherer *gatherer;
    struct swl_steps steps;
    struct swl_values samples;
};

static void *start_share(void *context)
{
    struct share *share = calloc(1, sizeof *share);
    if (share)
        share->gatherer = context;
    return share;
}

static struct notes *start_notes(const struct gatherer *gatherer, const struct swl_span *span)
{
    struct notes *notes = malloc(sizeof *notes);
    if (notes)
        *notes = (struct notes){ swl_declared_activity(span, gatherer->barrier),
                                 swl_task_level(span),
                                 swl_names_step(span->label, gatherer->timeline->selection.step),
                                 { .track = span->track } };
    return notes;
}

static bool add_step(struct share *share, const struct swl_span *span)
{
    uint64_t number;
    bool whole = span->inside_ns == span->end.ns - span->begin.ns;
    if (!swl_number_step(&share->gatherer->counters[span->track->lane->index], span, &number) ||
        !whole)
        return true;
    return swl_steps_add(&share->steps, span, number);
}

/* After loss, a span's count no longer says which of another lane's it matches. */
static uint64_t look(void *own, struct swl_account *account, const struct swl_span *span)
{
    struct share *share = own;
    if (!account->notes && !(account->notes = start_notes(share->gatherer, span)))
        return 0;
    struct notes *notes = account->notes;
    if (notes->is_step)
        return add_step(share, span) ? swl_account_count(account) + 1 : 0;
    if (span->track != notes->visits.track || share->gatherer->counters[account->lane->index].lost)
        return NEVER;
    notes->visits.error_ns = SWL_MAX(notes->visits.error_ns, span->error_ns);
    return swl_array_append(&notes->visits.chosen, (struct swl_visit){ .begin_ns = span->begin.ns,
                                                                       .end_ns = span->end.ns })
               ? swl_next_visit(swl_account_count(account))
               : 0;
}

static bool on_sample(void *own, const struct swl_sample *sample)
{
    return swl_values_sample(&((struct share *)own)->samples, sample);
}

static void on_hole(void *own, const struct swl_hole *hole)
{
    struct gatherer *gatherer = ((struct share *)own)->gatherer;
    int64_t from_ns, to_ns;
    swl_timeline_window(gatherer->timeline, hole->track, &from_ns, &to_ns);
    from_ns = SWL_MAX(from_ns, hole->begin_ns);
    to_ns = SWL_MIN(to_ns, hole->end_ns);
    swl_add(&gatherer->usage->lanes[hole->track->lane->index].hole_ns,
            to_ns > from_ns ? to_ns - from_ns : 0);
    gatherer->counters[hole->track->lane->index].lost = true;
}

/* Weighs the visits against those of the lane before, and keeps them for the next. */
static bool weigh_visits(struct gatherer *gatherer, const struct swl_use *use,
                         struct swl_visits *visits)
{
    struct swl_usage *usage = gatherer->usage;
    uint32_t kind = usage->kinds.of_lane[visits->track->lane->index], label = use->label->index;
    if (use->has_children || use->keyed || visits->chosen.count < SWL_LEAST_VISITS)
        return true;
    uint32_t place = swl_map_get(&gatherer->earlier_places, kind, label);
    if (place == SWL_MAP_NONE) {
        place = (uint32_t)gatherer->earlier.count;
        if (!swl_array_append(&gatherer->earlier, (struct swl_visits){ 0 }) ||
            !swl_map_put(&gatherer->earlier_places, kind, label, place))
            return false;
    }
    if (!swl_array_reserve(&usage->meetings, (size_t)label + 1))
        return false;
    struct swl_visits earlier = gatherer->earlier.items[place];
    swl_weigh_meeting(&usage->meetings.items[label], visits, &earlier);
    gatherer->earlier.items[place] = *visits;
    *visits = earlier;
    return true;
}

static bool keep_arguments(struct swl_usage *usage, const struct swl_account *account,
                           struct swl_use *use)
{
    for (size_t i = 0; i < account->arguments.count; i++) {
        const struct swl_argument_tally *argument = &account->arguments.items[i];
        const struct swl_label *label = argument->label->common->plain;
        use->size += label->work != SWL_NO_WORK ? argument->values.sum : 0;
        usage->lanes[account->lane->index].launches |= !strcmp(label->text, SWL_LAUNCH_ARGUMENT);
        if (!swl_values_merge(&usage->values, (struct swl_value_row){ label, use->label,
                                                                      .values = argument->values }))
            return false;
    }
    return true;
}

static bool keep_use(struct gatherer *gatherer, const struct swl_account *account,
                     int64_t origin_ns)
{
    struct notes *notes = account->notes;
    struct swl_use use = {
        .label = account->name->label->common,
        .count = swl_account_count(account),
        .self_ns = account->keyed ? account->sums.keyed_ns : account->sums.self_ns,
        .squares = account->squares,
        .activity = (uint8_t)notes->activity,
        .keyed = account->keyed,
        .has_children = account->has_children,
    };
    notes->visits.origin_ns = origin_ns;
    notes->visits.span_count = use.count;
    notes->visits.total_ns = use.self_ns;
    return keep_arguments(gatherer->usage, account, &use) &&
           swl_array_append(&gatherer->usage->uses, use) &&
           weigh_visits(gatherer, &use, &notes->visits);
}

/* An account has notes if it has a closed span. */
static bool keep_lane(struct gatherer *gatherer, struct swl_account **accounts, size_t count)
{
    struct swl_usage *usage = gatherer->usage;
    struct swl_lane_usage *lane = &usage->lanes[accounts[0]->lane->index];
    int64_t origin_ns = INT64_MAX;
    uint32_t level = SWL_NO_TASKS;
    for (size_t i = 0; i < count; i++) {
        const struct notes *notes = accounts[i]->notes;
        if (notes && notes->visits.chosen.count)
            origin_ns = SWL_MIN(origin_ns, notes->visits.chosen.items->begin_ns);
        if (notes && !notes->is_step && !accounts[i]->keyed && notes->activity != SWL_ACTIVITY_WAIT)
            level = SWL_MIN(level, notes->level);
    }
    lane->first_use = usage->uses.count;
    for (size_t i = 0; i < count; i++)
        if (accounts[i]->notes && !keep_use(gatherer, accounts[i], origin_ns))
            return false;
    lane->use_count = usage->uses.count - lane->first_use;
    if (lane->use_count)
        lane->task_depth = level == SWL_NO_TASKS ? level : level & SWL_LEVEL_DEPTH;
    return true;
}

static int by_lane_then_label(const void *a, const void *b)
{
    const struct swl_account *one = *(struct swl_account *const *)a,
                             *other = *(struct swl_account *const *)b;
    return SWL_ORDER(one->lane->index, other->lane->index)
               ?: SWL_ORDER(one->name->label->common->index, other->name->label->common->index)
               ?: SWL_ORDER(one->keyed, other->keyed);
}

static bool join_share(void *own, struct swl_ledger *ledger)
{
    struct share *share = own;
    struct swl_usage *usage = share->gatherer->usage;
    struct swl_account **accounts = ledger->accounts.items;
    bool fine = swl_steps_join(&usage->steps, &share->steps);
    for (size_t i = 0; fine && i < share->samples.rows.count; i++) {
        struct swl_value_row row = share->samples.rows.items[i];
        row.label = row.label->common;
        fine = swl_values_merge(&usage->values, row);
    }
    swl_array_sort(&ledger->accounts, by_lane_then_label);
    for (size_t first = 0, end = 0; fine && first < ledger->accounts.count; first = end) {
        while (end < ledger->accounts.count && accounts[end]->lane == accounts[first]->lane)
            end++;
        fine = keep_lane(share->gatherer, accounts + first, end - first);
    }
    return fine;
}

static void end_share(void *own, struct swl_ledger *ledger)
{
    struct share *share = own;
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        struct notes *notes = ledger->accounts.items[i]->notes;
        if (notes)
            free(notes->visits.chosen.items);
        free(notes);
    }
    swl_steps_free(&share->steps);
    swl_values_free(&share->samples);
    free(share);
}

static bool on_rank_done(void *context)
{
    return swl_steps_end_rank(&((struct gatherer *)context)->usage->steps);
}

/* Only the last rank completes the evidence of where lanes meet. */
static void settle_waits(struct swl_usage *usage, struct swl_lane_usage *lane)
{
    for (size_t i = lane->first_use; i < lane->first_use + lane->use_count; i++) {
        struct swl_use *use = &usage->uses.items[i];
        use->activity = (uint8_t)swl_activity_of(usage, use->label, use->activity);
        swl_add(&lane->wait_ns,
                swl_activity_waits(use->activity) && !use->keyed ? use->self_ns : 0);
    }
}

static bool list_meetings(struct swl_usage *usage)
{
    struct swl_map listed = { 0 };
    bool fine = true;
    for (size_t i = 0; fine && i < usage->uses.count; i++) {
        const struct swl_label *label = usage->uses.items[i].label;
        if (swl_activity_of(usage, label, SWL_ACTIVITY_WORK) != SWL_ACTIVITY_WORK &&
            swl_map_get(&listed, label->index, 0) == SWL_MAP_NONE)
            fine =
                swl_map_put(&listed, label->index, 0, 0) && swl_array_append(&usage->met_in, label);
    }
    swl_map_free(&listed);
    return fine;
}

enum swl_activity swl_own_activity_of(const struct swl_usage *usage, const struct swl_label *label,
                                      enum swl_activity declared)
{
    void **like = &((struct swl_label *)label)->notes[0]; /* itself, if it is no meeting */
    for (size_t i = 0; !*like && i < usage->met_in.count; i++)
        if (swl_labels_alike(label, usage->met_in.items[i]))
            *like = (void *)usage->met_in.items[i];
    *like = *like ? *like : (void *)label;
    return *like == label ? declared : swl_activity_of(usage, *like, declared);
}

static int walk(struct swl_timeline *timeline, struct swl_summary *summary,
                struct gatherer *gatherer, struct swl_error *error)
{
    struct swl_usage *usage = gatherer->usage;
    struct swl_companion companion = { gatherer, start_share, look,      on_sample,
                                       on_hole,  join_share,  end_share, on_rank_done };
    usage->lanes = calloc(timeline->lane_count + 1, sizeof *usage->lanes);
    gatherer->counters = calloc(timeline->lane_count + 1, sizeof *gatherer->counters);
    if (!usage->lanes || !gatherer->counters || !swl_kinds_find(timeline, &usage->kinds))
        return swl_fail_memory(error);
    for (size_t i = 0; i < timeline->lane_count; i++)
        gatherer->counters[i].next = timeline->selection.first_step;
    int rc = swl_summarize_with(timeline, &companion, summary, error);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < timeline->lane_count; i++)
        settle_waits(usage, &usage->lanes[i]);
    return swl_steps_finish(&usage->steps) && list_meetings(usage) ? 0 : swl_fail_memory(error);
}

int swl_usage_gather(struct swl_timeline *timeline, const char *barrier,
                     struct swl_summary *summary, struct swl_usage *usage, struct swl_error *error)
{
    struct gatherer gatherer = { usage, timeline, .barrier = barrier };
    int rc = walk(timeline, summary, &gatherer, error);
    for (size_t i = 0; i < gatherer.earlier.count; i++)
        free(gatherer.earlier.items[i].chosen.items);
    free(gatherer.earlier.items);
    swl_map_free(&gatherer.earlier_places);
    free(gatherer.counters);
    return rc;
}

void swl_usage_free(struct swl_usage *usage)
{
    swl_kinds_free(&usage->kinds);
    swl_steps_free(&usage->steps);
    swl_values_free(&usage->values);
    free(usage->uses.items);
    free(usage->lanes);
    free(usage->meetings.items);
    free(usage->met_in.items);
}
