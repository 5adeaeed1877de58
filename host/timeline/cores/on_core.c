#include "timeline/cores/on_core.h"

#include "base/text.h"
#include "timeline/cores/cores.h"
#include "timeline/pass.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_NAME_BYTES 200

struct walker {
    struct swl_pass pass; /* for delivering to the caller's visitor */
    struct swl_cores cores;
    bool absences;
    const struct swl_label *on_core;
    struct swl_batch batch;
};

static bool add_arguments(struct walker *walker, const struct swl_batch *from)
{
    struct swl_batch *batch = &walker->batch;
    __typeof__(batch->arguments) arguments = batch->arguments;
    if (!swl_array_reserve(&arguments, from->arguments.count + from->count))
        return false;
    *batch = *from;
    arguments.count = 0;
    for (size_t row = 0; row < from->count; row++) {
        bool known = swl_cores_know(&walker->cores, from, row);
        batch->first_argument[row] = (uint32_t)arguments.count;
        for (size_t i = 0; i < swl_batch_argument_count(from, row); i++) {
            known &= swl_batch_arguments(from, row)[i].label != walker->on_core;
            arguments.items[arguments.count++] = swl_batch_arguments(from, row)[i];
        }
        if (known)
            arguments.items[arguments.count++] =
                (struct swl_argument){ .label = walker->on_core,
                                       swl_cores_time_on(&walker->cores, from->track,
                                                         from->begin_ns[row], from->end_ns[row]) };
        batch->traits[row].has_arguments |= known;
        batch->argument_count[row] = (uint32_t)arguments.count - batch->first_argument[row];
    }
    batch->arguments = arguments;
    return true;
}

static const struct swl_label *label_absence(struct walker *walker,
                                             const struct swl_absence *absence)
{
    const char *name = NULL;
    char text[MOST_NAME_BYTES + sizeof "preempted by "] = "off the core";
    int64_t longest_ns = -1;
    for (const struct swl_stint *stint = absence->first; stint < absence->end; stint++) {
        int64_t ns = SWL_MIN(stint->end_ns, absence->end_ns) - stint->begin_ns;
        if (ns > longest_ns && swl_stint_name(stint))
            longest_ns = ns, name = swl_stint_name(stint);
    }
    if (name)
        snprintf(text, sizeof text, "preempted by %.*s", swl_text_fit(name, MOST_NAME_BYTES), name);
    return swl_labels_own(&walker->pass.model->labels, text);
}

static int flush(struct walker *walker)
{
    int rc = walker->batch.count ? swl_pass_deliver(&walker->pass, &walker->batch) : 0;
    walker->batch.count = walker->batch.arguments.count = 0;
    walker->batch.links = NULL;
    return rc;
}

static int add_absence(struct walker *walker, const struct swl_absence *absence, int64_t error_ns)
{
    struct swl_batch *batch = &walker->batch;
    const struct swl_label *label = label_absence(walker, absence);
    int64_t length_ns = absence->end_ns - absence->begin_ns;
    if (!label)
        return swl_fail_memory(walker->pass.error);
    size_t row = batch->count++;
    swl_batch_set(batch, row, label,
                  SWL_TRAITS(.kind = SWL_SPAN_KEYED, .has_begin = true, .has_end = true), 0,
                  (struct swl_stamp){ .ns = absence->begin_ns, .error_ns = error_ns },
                  (struct swl_stamp){ .ns = absence->end_ns, .error_ns = error_ns }, length_ns);
    batch->flight_ns[row] = 0;
    return batch->count == SWL_BATCH_ROWS ? flush(walker) : 0;
}

static int add_absences(struct walker *walker, const struct swl_batch *from, size_t row)
{
    struct swl_absence absence;
    int64_t from_ns, to_ns;
    size_t at = 0;
    int rc = 0;
    swl_timeline_window(&walker->pass.model->shown, from->track, &from_ns, &to_ns);
    while (rc >= 0 && swl_cores_next_absence(&walker->cores, from->track, from->begin_ns[row],
                                             from->end_ns[row], &at, &absence))
        if (swl_is_within(from_ns, to_ns, absence.begin_ns, absence.end_ns))
            rc = add_absence(walker, &absence, swl_batch_error_ns(from, row));
    return rc;
}

static int take_batch(void *context, const struct swl_batch *batch)
{
    struct walker *walker = context;
    int rc = add_arguments(walker, batch) ? flush(walker) : swl_fail_memory(walker->pass.error);
    for (size_t row = 0; walker->absences && rc >= 0 && row < batch->count; row++)
        if (swl_is_preemptible(batch->traits[row]))
            rc = add_absences(walker, batch, row);
    return rc < 0 ? rc : flush(walker);
}

static int take_sample(void *context, const struct swl_sample *sample)
{
    const struct swl_visitor *visitor = ((struct walker *)context)->pass.visitor;
    return visitor->sample(visitor->context, sample);
}

static int take_hole(void *context, const struct swl_hole *hole)
{
    const struct swl_visitor *visitor = ((struct walker *)context)->pass.visitor;
    return visitor->hole(visitor->context, hole);
}

static int end_rank(void *context, size_t rank_index)
{
    const struct swl_visitor *visitor = ((struct walker *)context)->pass.visitor;
    return visitor->rank_done(visitor->context, rank_index);
}

static int walk(struct walker *walker)
{
    struct swl_visitor own = *walker->pass.visitor;
    own.context = walker;
    own.batch = take_batch;
    own.span = NULL;
    own.sample = own.sample ? take_sample : NULL;
    own.hole = own.hole ? take_hole : NULL;
    own.rank_done = own.rank_done ? end_rank : NULL;
    walker->on_core = swl_labels_own(&walker->pass.model->labels, "on_core_ns");
    if (!walker->on_core)
        return swl_fail_memory(walker->pass.error);
    walker->on_core = walker->on_core->plain;
    return swl_timeline_walk(&walker->pass.model->shown, &own, walker->pass.error);
}

int swl_timeline_walk_on_core(struct swl_timeline *timeline, const struct swl_visitor *visitor,
                              bool absences, struct swl_error *error)
{
    struct walker *walker = calloc(1, sizeof *walker);
    if (!walker)
        return swl_fail_memory(error);
    walker->pass = (struct swl_pass){ (struct swl_model *)timeline, 0, visitor, .error = error };
    walker->absences = absences;
    int rc = swl_cores_gather(timeline, &walker->cores, error);
    if (rc == 0)
        rc = walker->cores.all.count ? walk(walker) : swl_timeline_walk(timeline, visitor, error);
    swl_cores_free(&walker->cores);
    free(walker->batch.arguments.items);
    free(walker);
    return rc;
}
