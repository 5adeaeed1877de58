#include "report/summary/ledger.h"

#include <stdlib.h>

SWL_KEEP_STEPS_APART

#define SELDOM static __attribute__((noinline, cold))

SELDOM struct swl_device_name *find_name(struct swl_ledger *ledger, const struct swl_label *label)
{
    const struct swl_timeline_device *device = ledger->track->lane->device;
    uint32_t place = swl_map_get(&ledger->name_places, (uintptr_t)device, label->index);
    if (place != SWL_MAP_NONE)
        return ledger->names.items[place];
    struct swl_device_name *name = malloc(sizeof *name);
    if (!name || !swl_array_append(&ledger->names, name)) {
        free(name);
        return NULL;
    }
    *name = (struct swl_device_name){ device, .label = label };
    place = (uint32_t)ledger->names.count - 1;
    return swl_map_put(&ledger->name_places, (uintptr_t)device, label->index, place) ? name : NULL;
}

static struct swl_account *find_account(struct swl_ledger *ledger, const struct swl_label *label,
                                        bool keyed)
{
    const struct swl_timeline_lane *lane = ledger->track->lane;
    uint64_t key = 2 * (uint64_t)label->index + keyed;
    uint32_t place = swl_map_get(&ledger->account_places, lane->index, key);
    if (place != SWL_MAP_NONE)
        return ledger->accounts.items[place];
    struct swl_device_name *name = find_name(ledger, label);
    struct swl_account *account = name ? malloc(sizeof *account) : NULL;
    if (!account || !swl_array_append(&ledger->accounts, account)) {
        free(account);
        return NULL;
    }
    uint64_t look = ledger->companion ? 1 : UINT64_MAX;
    *account =
        (struct swl_account){ .until_look = look, .next_look = look, .lane = lane, name, keyed };
    place = (uint32_t)ledger->accounts.count - 1;
    return swl_map_put(&ledger->account_places, lane->index, key, place) ? account : NULL;
}

/* For the rest of the turn, the label itself leads to the account. */
static __attribute__((noinline)) struct swl_account *
take_into_turn(struct swl_ledger *ledger, const struct swl_label *label, bool keyed)
{
    struct swl_account *account = find_account(ledger, label, keyed);
    if (!account || !swl_array_append(&ledger->in_turn, account))
        return NULL;
    account->buckets = swl_distribution_buckets(&account->name->lengths);
    return ((struct swl_label *)label)->notes[keyed] = account;
}

SWL_HOT struct swl_account *account_of(struct swl_ledger *ledger, const struct swl_label *label,
                                       bool keyed)
{
    return SWL_RARELY(!label->notes[keyed]) ? take_into_turn(ledger, label, keyed)
                                            : label->notes[keyed];
}

static void end_turn(struct swl_ledger *ledger)
{
    while (ledger->in_turn.count) {
        struct swl_account *account = ledger->in_turn.items[--ledger->in_turn.count];
        struct swl_running_sums *running = &account->running;
        swl_add(&account->sums.total_ns, (int64_t)(running->inside_ns - running->same_name_ns));
        swl_add(&account->sums.category_ns,
                (int64_t)(running->inside_ns - running->same_category_ns));
        swl_add(&account->sums.self_ns, (int64_t)running->self_ns);
        swl_add(&ledger->tally.time.busy_ns, (int64_t)running->self_ns);
        swl_add(&account->sums.keyed_ns, (int64_t)SWL_MIN(running->keyed_ns, INT64_MAX));
        account->squares += (double)running->squares;
        ledger->tally.has_keyed |= account->keyed;
        account->has_children |= running->inside_ns != running->self_ns;
        account->sums.overlapping = account->keyed ? swl_account_count(account) : 0;
        *running = (struct swl_running_sums){ 0 };
        account->covers[SWL_FLOPS] = account->covers[SWL_BYTES] = NULL;
        ((struct swl_label *)account->name->label)->notes[account->keyed] = NULL;
    }
    ledger->tracks[ledger->track->index] = ledger->tally;
}

void swl_ledger_turn_to(struct swl_ledger *ledger, const struct swl_track *track)
{
    if (ledger->track == track)
        return;
    if (ledger->track)
        end_turn(ledger);
    if ((ledger->track = track))
        ledger->tally = ledger->tracks[track->index];
}

static __attribute__((noinline)) struct swl_argument_tally *
find_argument(struct swl_ledger *ledger, struct swl_account *account, const struct swl_label *label)
{
    uint32_t place = swl_map_get(&ledger->argument_places, (uintptr_t)account, label->index);
    if (place != SWL_MAP_NONE)
        return &account->arguments.items[place];
    place = (uint32_t)account->arguments.count;
    struct swl_argument_tally tally = { label, label->work, .values = SWL_NO_VALUES };
    return swl_array_append(&account->arguments, tally) &&
                   swl_map_put(&ledger->argument_places, (uintptr_t)account, label->index, place)
               ? &account->arguments.items[place]
               : NULL;
}

static __attribute__((noinline)) struct swl_cover *
find_cover(struct swl_ledger *ledger, struct swl_account *account, enum swl_work_kind kind)
{
    struct swl_device_name *name = account->name;
    if (!name->joint && !(name->joint = calloc(1, sizeof *name->joint)))
        return NULL;
    swl_joint_note_track(name->joint, ledger->track);
    return account->covers[kind] = &name->joint->covers[kind];
}

/* A window clips a span but not its argument, so a rate takes the whole of both. */
SWL_HOT bool add_work(struct swl_ledger *ledger, struct swl_account *account,
                      struct swl_argument_tally *tally, struct swl_stretch_ns ran)
{
    struct swl_cover *cover = account->covers[tally->work];
    if (SWL_RARELY(!cover) && !(cover = find_cover(ledger, account, tally->work)))
        return false;
    tally->ns += (uint64_t)(ran.end_ns - ran.begin_ns);
    swl_cover_add(cover, ledger->store, ran);
    return true;
}

/* The spans of a name mostly have the same arguments, in the same order. */
SWL_HOT bool add_argument(struct swl_ledger *ledger, struct swl_account *account,
                          const struct swl_batch *batch, size_t row, size_t i)
{
    const struct swl_argument *argument = &batch->arguments.items[batch->first_argument[row] + i];
    struct swl_argument_tally *tally =
        SWL_RARELY(i >= account->arguments.count ||
                   account->arguments.items[i].label != argument->label)
            ? find_argument(ledger, account, argument->label)
            : &account->arguments.items[i];
    if (SWL_RARELY(!tally))
        return false;
    swl_value_add(&tally->values, argument->value);
    return tally->work == SWL_NO_WORK ||
           add_work(ledger, account, tally,
                    (struct swl_stretch_ns){ batch->begin_ns[row], batch->end_ns[row] });
}

static __attribute__((noinline)) bool add_later_arguments(struct swl_ledger *ledger,
                                                          struct swl_account *account,
                                                          const struct swl_batch *batch, size_t row)
{
    for (size_t i = 1; i < batch->argument_count[row]; i++)
        if (SWL_RARELY(!add_argument(ledger, account, batch, row, i)))
            return false;
    return true;
}

SWL_HOT bool add_arguments(struct swl_ledger *ledger, struct swl_account *account,
                           const struct swl_batch *batch, size_t row)
{
    return add_argument(ledger, account, batch, row, 0) &&
           (batch->argument_count[row] == 1 || add_later_arguments(ledger, account, batch, row));
}

static __attribute__((noinline)) bool look(struct swl_ledger *ledger, struct swl_account *account,
                                           const struct swl_batch *batch, size_t row)
{
    struct swl_span span = swl_batch_span(batch, row);
    uint64_t count = account->next_look;
    account->next_look = ledger->companion->look(ledger->companions_own, account, &span);
    account->until_look = account->next_look - count;
    return account->next_look;
}

static __attribute__((noinline)) bool add_length(struct swl_device_name *name, int64_t ns)
{
    if (!swl_distribution_add(&name->lengths, ns))
        return false;
    for (int keyed = 0; keyed < 2; keyed++) {
        struct swl_account *account = name->label->notes[keyed];
        if (account)
            account->buckets = swl_distribution_buckets(&name->lengths);
    }
    return true;
}

SELDOM void start_tasks(struct swl_tasks *tasks, const struct swl_batch *batch, size_t row)
{
    *tasks = (struct swl_tasks){ swl_level_of(batch->traits[row]), .first_ns = batch->begin_ns[row],
                                 .first_error_ns = swl_batch_error_ns(batch, row) };
}

/* Whether the span is one of the track's tasks, as far as is known by now. */
SWL_HOT bool note_task(struct swl_tasks *tasks, const struct swl_batch *batch, size_t row)
{
    uint32_t level = swl_level_of(batch->traits[row]);
    if (level > tasks->level)
        return false;
    if (SWL_RARELY(level != tasks->level))
        start_tasks(tasks, batch, row);
    return true;
}

SWL_HOT void add_nested(struct swl_account *account, struct swl_track_tally *track,
                        const struct swl_batch *batch, size_t row, int64_t ns)
{
    uint64_t self_ns = (uint64_t)batch->self_ns[row];
    account->running.self_ns += self_ns;
    account->running.squares += (unsigned __int128)self_ns * self_ns;
    account->running.same_category_ns += (uint64_t)batch->same_category_ns[row];
    account->running.inside_ns += (uint64_t)ns;
    if (note_task(&track->tasks, batch, row)) {
        track->tasks.count++;
        track->tasks.total_ns += ns;
    }
}

SWL_HOT void add_keyed(struct swl_account *account, struct swl_track_tally *track,
                       const struct swl_batch *batch, size_t row, int64_t ns)
{
    account->running.keyed_ns += (uint64_t)ns;
    account->squares += (double)ns * (double)ns;
    track->in_flight_ns += batch->flight_ns[row];
}

/* The last two are constants. Without `extras`, it has no arguments and does not recur. */
SWL_HOT bool add_closed(struct swl_ledger *ledger, struct swl_track_tally *track,
                        const struct swl_batch *batch, size_t row, bool keyed, bool extras)
{
    struct swl_account *account = account_of(ledger, batch->label[row], keyed);
    int64_t ns = batch->inside_ns[row];
    if (SWL_RARELY(!account ||
                   (!swl_buckets_add(&account->buckets, ns) && !add_length(account->name, ns))))
        return false;
    if (keyed)
        add_keyed(account, track, batch, row, ns);
    else
        add_nested(account, track, batch, row, ns);
    if (extras && !keyed && batch->traits[row].recurs)
        account->running.same_name_ns += (uint64_t)batch->same_name_ns[row];
    if (extras && batch->traits[row].has_arguments && !add_arguments(ledger, account, batch, row))
        return false;
    return !SWL_RARELY(!--account->until_look) || look(ledger, account, batch, row);
}

/* Anything but a closed span of the user's. */
static __attribute__((noinline)) bool add_odd(struct swl_ledger *ledger,
                                              struct swl_track_tally *track,
                                              const struct swl_batch *batch, size_t row)
{
    struct swl_traits traits = batch->traits[row];
    track->spans--;
    if (traits.kind == SWL_SPAN_WAIT)
        swl_add(&track->time.blocked_ns, batch->self_ns[row]);
    if (traits.kind == SWL_SPAN_WAIT || traits.kind == SWL_SPAN_INSTANT)
        return true;
    struct swl_account *account =
        account_of(ledger, batch->label[row], traits.kind == SWL_SPAN_KEYED);
    if (!account)
        return false;
    account->sums.unfinished++;
    if (account->keyed) {
        track->in_flight_ns += batch->flight_ns[row];
        return true;
    }
    swl_add(&track->time.unfinished_ns, batch->self_ns[row]);
    if (note_task(&track->tasks, batch, row) && traits.state == SWL_SPAN_OPEN)
        track->tasks.open_ns = batch->inside_ns[row];
    return true;
}

SWL_HOT bool add_row(struct swl_ledger *ledger, struct swl_track_tally *track,
                     const struct swl_batch *batch, size_t row)
{
    const uint32_t sort = SWL_TRAITS(.kind = UINT8_MAX, .state = UINT8_MAX).sort;
    const uint32_t extras = SWL_TRAITS(.has_arguments = true, .recurs = true).sort;
    const struct swl_traits *traits = &batch->traits[row];
    if (!SWL_RARELY(traits->sort & (sort | extras)))
        return add_closed(ledger, track, batch, row, false, false);
    if ((traits->sort & sort) == SWL_TRAITS(.kind = SWL_SPAN_KEYED).sort)
        return add_closed(ledger, track, batch, row, true, true);
    return traits->sort & sort ? add_odd(ledger, track, batch, row)
                               : add_closed(ledger, track, batch, row, false, true);
}

static void note_begins(struct swl_track_tally *track, const struct swl_batch *batch)
{
    for (size_t row = 0; batch->earliest_ns < track->first_ns && row < batch->count; row++)
        if (batch->traits[row].kind != SWL_SPAN_INSTANT)
            track->first_ns = SWL_MIN(track->first_ns, batch->begin_ns[row]);
}

/* The last of a batch's spans, and the last of its tasks. Only shared spans are out of order. */
static void note_ends(struct swl_track_tally *track, const struct swl_batch *batch)
{
    for (size_t row = batch->count; row--;) {
        struct swl_traits traits = batch->traits[row];
        if (traits.kind != SWL_SPAN_INSTANT)
            track->last_ns = SWL_MAX(track->last_ns, batch->end_ns[row]);
        if (traits.kind == SWL_SPAN_NESTED && swl_level_of(traits) == track->tasks.level) {
            track->tasks.last_ns = batch->end_ns[row];
            track->tasks.last_error_ns = swl_batch_error_ns(batch, row);
            return;
        }
    }
}

bool swl_ledger_add(struct swl_ledger *ledger, const struct swl_batch *batch)
{
    swl_ledger_turn_to(ledger, batch->track);
    ledger->tally.spans += batch->count;
    for (size_t row = 0, count = batch->count; row < count; row++) {
        SWL_PIN(row);
        if (SWL_RARELY(!add_row(ledger, &ledger->tally, batch, row)))
            return false;
    }
    note_begins(&ledger->tally, batch);
    note_ends(&ledger->tally, batch);
    return true;
}

void swl_ledger_free(struct swl_ledger *ledger)
{
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        free(ledger->accounts.items[i]->arguments.items);
        free(ledger->accounts.items[i]);
    }
    for (size_t i = 0; i < ledger->names.count; i++) {
        swl_distribution_free(&ledger->names.items[i]->lengths);
        swl_joint_free(ledger->names.items[i]->joint);
        free(ledger->names.items[i]);
    }
    free(ledger->accounts.items);
    free(ledger->in_turn.items);
    free(ledger->names.items);
    swl_map_free(&ledger->account_places);
    swl_map_free(&ledger->name_places);
    swl_map_free(&ledger->argument_places);
}
