#include "report/preemption/preemption.h"

#include "base/order.h"

#include <string.h>

struct measuring {
    struct swl_preemption *out;
    struct swl_cores cores;
    struct swl_map shares, takings, names;
    struct swl_error *error;
};

static struct swl_holder holder_of(const struct swl_stint *stint)
{
    return (struct swl_holder){ stint->kind, swl_stint_name(stint),
                                stint->track ? stint->track->lane : NULL };
}

static uint64_t key_of(const struct swl_stint *stint)
{
    uint64_t label = stint->label ? stint->label->index + 1ull : 0;
    uint64_t lane = stint->track ? stint->track->lane->meta.lane + 1ull : 0;
    return label << 24 | lane << 2 | stint->kind;
}

/* The place of that key in a list of `count`, which is `count` if it is new. */
static bool find(struct swl_map *map, uint64_t first, uint64_t second, size_t count,
                 uint32_t *place)
{
    *place = swl_map_get(map, first, second);
    return *place != SWL_MAP_NONE || swl_map_put(map, first, second, *place = (uint32_t)count);
}

static bool add_shares(struct measuring *self, const struct swl_core *core)
{
    struct swl_preemption *out = self->out;
    const struct swl_timeline_device *device = core->track->lane->device;
    uint64_t which = (uint64_t)device->lanes->index << 8 | core->number;
    int64_t from_ns, to_ns;
    swl_timeline_window(out->timeline, core->track, &from_ns, &to_ns);
    for (size_t i = 0; i < core->stints.count; i++) {
        const struct swl_stint *stint = &core->stints.items[i];
        struct swl_share blank = { device, core->number, .holder = holder_of(stint) };
        uint32_t place;
        if (!swl_is_within(from_ns, to_ns, stint->begin_ns, stint->end_ns))
            continue;
        if (!find(&self->shares, which, key_of(stint), out->shares.count, &place) ||
            (place == out->shares.count && !swl_array_append(&out->shares, blank)))
            return false;
        out->shares.items[place].turns += stint->label && !stint->resumes;
        out->shares.items[place].on_core_ns +=
            swl_inside_ns(from_ns, to_ns, stint->begin_ns, stint->end_ns);
    }
    return true;
}

/* A thread that is switched out loses the core to the next thread, whatever interrupts that. */
static const struct swl_stint *taker_of(const struct swl_absence *absence)
{
    const struct swl_stint *stint = absence->first;
    while (absence->first->kind == SWL_HOLDER_NONE && stint < absence->end &&
           stint->kind != SWL_HOLDER_THREAD)
        stint++;
    return stint;
}

static bool add_takings(struct measuring *self, const struct swl_timeline_lane *victim,
                        const struct swl_absence *absence, int64_t from_ns, int64_t to_ns)
{
    struct swl_preemption *out = self->out;
    const struct swl_stint *taker = absence->begin_ns >= from_ns ? taker_of(absence) : NULL;
    to_ns = SWL_MIN(to_ns, absence->end_ns);
    for (const struct swl_stint *stint = absence->first; stint < absence->end; stint++) {
        struct swl_taking blank = { victim, .by = holder_of(stint) };
        uint32_t place;
        if (!swl_is_within(from_ns, to_ns, stint->begin_ns, stint->end_ns))
            continue;
        if (!find(&self->takings, victim->index, key_of(stint), out->takings.count, &place) ||
            (place == out->takings.count && !swl_array_append(&out->takings, blank)))
            return false;
        out->takings.items[place].count += stint == taker;
        out->takings.items[place].ns +=
            swl_inside_ns(from_ns, to_ns, stint->begin_ns, stint->end_ns);
    }
    return true;
}

static bool add_span(struct measuring *self, const struct swl_batch *batch, size_t row,
                     int64_t from_ns, int64_t to_ns)
{
    struct swl_preemption *out = self->out;
    int64_t begin_ns = SWL_MAX(batch->begin_ns[row], from_ns);
    int64_t end_ns = SWL_MAX(SWL_MIN(batch->end_ns[row], to_ns), begin_ns);
    int64_t on_ns = swl_cores_time_on(&self->cores, batch->track, begin_ns, end_ns);
    struct swl_name_on_core blank = { .label = batch->label[row] };
    uint32_t place;
    if (!find(&self->names, blank.label->index, 0, out->names.count, &place) ||
        (place == out->names.count && !swl_array_append(&out->names, blank)))
        return false;
    struct swl_name_on_core *name = &out->names.items[place];
    name->count++;
    name->preempted += on_ns < end_ns - begin_ns;
    name->length_ns += end_ns - begin_ns;
    name->on_core_ns += on_ns;
    name->most_off_core_ns = SWL_MAX(name->most_off_core_ns, end_ns - begin_ns - on_ns);
    return true;
}

static int take_batch(void *context, const struct swl_batch *batch)
{
    struct measuring *self = context;
    struct swl_absence absence;
    int64_t from_ns, to_ns;
    bool fine = true;
    swl_timeline_window(self->out->timeline, batch->track, &from_ns, &to_ns);
    for (size_t row = 0; fine && row < batch->count; row++) {
        if (swl_cores_know(&self->cores, batch, row))
            fine = add_span(self, batch, row, from_ns, to_ns);
        for (size_t at = 0; fine && swl_is_preemptible(batch->traits[row]) &&
                            swl_cores_next_absence(&self->cores, batch->track, batch->begin_ns[row],
                                                   batch->end_ns[row], &at, &absence);)
            fine = add_takings(self, batch->track->lane, &absence, from_ns, to_ns);
    }
    return fine ? 0 : swl_fail_memory(self->error);
}

static int by_holder(const struct swl_holder *one, const struct swl_holder *other)
{
    return SWL_ORDER(one->kind, other->kind) ?: strcmp(one->name ?: "", other->name ?: "");
}

static int by_core(const struct swl_share *one, const struct swl_share *other)
{
    return SWL_ORDER(one->device, other->device) ?: SWL_ORDER(one->core, other->core);
}

static int by_core_then_time(const void *left, const void *right)
{
    const struct swl_share *one = left, *other = right;
    return by_core(one, other)
               ?: SWL_ORDER(other->on_core_ns, one->on_core_ns)
               ?: by_holder(&one->holder, &other->holder);
}

static int by_time_taken(const void *left, const void *right)
{
    const struct swl_taking *one = left, *other = right;
    return SWL_ORDER(other->ns, one->ns)
               ?: SWL_ORDER(one->victim, other->victim) ?: by_holder(&one->by, &other->by);
}

static int by_time_off(const void *left, const void *right)
{
    const struct swl_name_on_core *one = left, *other = right;
    return SWL_ORDER(other->length_ns - other->on_core_ns, one->length_ns - one->on_core_ns)
               ?: SWL_ORDER(one->label->index, other->label->index);
}

static void arrange(struct swl_preemption *out)
{
    struct swl_share *shares = out->shares.items;
    swl_array_sort(&out->shares, by_core_then_time);
    swl_array_sort(&out->takings, by_time_taken);
    swl_array_sort(&out->names, by_time_off);
    for (size_t first = 0, end = 0; first < out->shares.count;) {
        int64_t core_ns = 0;
        for (; end < out->shares.count && !by_core(&shares[first], &shares[end]); end++)
            core_ns += shares[end].on_core_ns;
        for (; first < end; first++)
            shares[first].core_ns = core_ns;
    }
}

static bool has_selected_lane(const struct swl_timeline_device *device)
{
    for (size_t i = 0; i < device->lane_count; i++)
        if (device->lanes[i].selected)
            return true;
    return false;
}

int swl_preemption_measure(struct swl_timeline *timeline, struct swl_preemption *preemption,
                           struct swl_error *error)
{
    struct measuring self = { preemption, .error = error };
    preemption->timeline = timeline;
    int rc = swl_cores_gather(timeline, &self.cores, error);
    for (size_t i = 0; rc == 0 && i < self.cores.all.count; i++) {
        const struct swl_core *core = &self.cores.all.items[i];
        if (has_selected_lane(core->track->lane->device) && !add_shares(&self, core))
            rc = swl_fail_memory(error);
    }
    if (rc == 0 && preemption->shares.count)
        rc =
            swl_timeline_walk(timeline, &(struct swl_visitor){ &self, .batch = take_batch }, error);
    arrange(preemption);
    swl_cores_free(&self.cores);
    swl_map_free(&self.shares);
    swl_map_free(&self.takings);
    swl_map_free(&self.names);
    return rc;
}

void swl_preemption_free(struct swl_preemption *preemption)
{
    free(preemption->shares.items);
    free(preemption->takings.items);
    free(preemption->names.items);
}
