/* Folded stacks, for flame graphs: a line for each distinct stack, with its self time in ns. */
#include "base/map.h"
#include "base/text.h"
#include "export/export.h"
#include "export/label_cache.h"

#include <inttypes.h>
#include <stdlib.h>

#define KEYED UINT64_MAX /* in place of a label's index */

/* A frame, and so the stack that ends with it. Each stack starts with its device. */
struct frame {
    const struct swl_label *label; /* NULL for a device, and for the frame of its keyed spans */
    const struct swl_timeline_device *device;
    uint32_t parent;
    int64_t self_ns;
};

struct folding {
    const struct swl_timeline *timeline;
    struct swl_output *output;
    SWL_ARRAY(struct frame) frames;
    struct swl_map children;
    uint32_t *tops; /* for each track, its innermost open frame, from 1; 0 = none */
    struct swl_label_cache names;
    SWL_ARRAY(uint32_t) path;
};

/* SWL_MAP_NONE when memory is out. */
static uint32_t find_frame(struct folding *folding, uint64_t under, uint64_t key,
                           struct frame frame)
{
    uint32_t index = swl_map_get(&folding->children, under, key);
    if (index != SWL_MAP_NONE)
        return index;
    index = (uint32_t)folding->frames.count;
    if (!swl_array_reserve(&folding->frames, index + 1) ||
        !swl_map_put(&folding->children, under, key, index))
        return SWL_MAP_NONE;
    folding->frames.items[folding->frames.count++] = frame;
    return index;
}

/* Keyed spans overlap all others, so they stand apart. */
static uint32_t frame_of(struct folding *folding, const struct swl_span *span)
{
    const struct swl_timeline_device *device = span->track->lane->device;
    bool keyed = span->kind == SWL_SPAN_KEYED;
    uint32_t parent = keyed ? SWL_MAP_NONE : folding->tops[span->track->index] - 1;
    if (parent == SWL_MAP_NONE)
        parent = find_frame(folding, UINT64_MAX, (uintptr_t)device,
                            (struct frame){ NULL, device, SWL_MAP_NONE, 0 });
    if (keyed && parent != SWL_MAP_NONE)
        parent = find_frame(folding, parent, KEYED, (struct frame){ .parent = parent });
    if (parent == SWL_MAP_NONE)
        return parent;
    return find_frame(folding, parent, span->label->index,
                      (struct frame){ span->label, .parent = parent });
}

static int enter(struct folding *folding, const struct swl_span *span)
{
    folding->tops[span->track->index] = frame_of(folding, span) + 1;
    return folding->tops[span->track->index] ? 0 : swl_output_fail_memory(folding->output);
}

static int leave(struct folding *folding, const struct swl_span *span, bool opened)
{
    uint32_t *top = &folding->tops[span->track->index];
    if (span->kind == SWL_SPAN_INSTANT)
        return 0;
    bool entered = opened && *top;
    uint32_t index = entered ? *top - 1 : frame_of(folding, span);
    if (index == SWL_MAP_NONE)
        return swl_output_fail_memory(folding->output);
    struct frame *frame = &folding->frames.items[index];
    int64_t own_ns = span->kind == SWL_SPAN_KEYED ? span->inside_ns : span->self_ns;
    if (entered)
        *top = frame->parent + 1;
    if (span->track->lane->meta.role != SWL_ANNOTATION &&
        __builtin_add_overflow(frame->self_ns, own_ns, &frame->self_ns))
        frame->self_ns = INT64_MAX;
    return 0;
}

static int take_batch(void *folding, const struct swl_batch *batch)
{
    int rc = 0;
    for (size_t row = 0; rc == 0 && row < batch->count; row++) {
        struct swl_span span = swl_batch_span(batch, row);
        enum swl_phase phase = batch->traits[row].phase;
        rc = phase == SWL_PHASE_START ? enter(folding, &span)
                                      : leave(folding, &span, phase == SWL_PHASE_FINISH);
    }
    return rc;
}

/* The format has no way to escape its separator. */
static char *format_name(const struct swl_label *label)
{
    char *name = swl_text_printable(*label->text ? label->text : "[unnamed]");
    for (char *at = name; at && (at = strchr(at, ';'));)
        *at = ':';
    return name;
}

/* As much as tells it from the others. */
static void print_device(const struct folding *folding, const struct swl_timeline_device *device)
{
    const struct swl_timeline_rank *rank = device->rank;
    if (folding->timeline->rank_count > 1 && rank->meta.rank >= 0)
        swl_output_format(folding->output, "rank %" PRId32 ";", rank->meta.rank);
    else if (folding->timeline->rank_count > 1)
        swl_output_format(folding->output, "capture %zu;", rank->index);
    if (rank->device_count > 1 && device->meta.host_clock)
        swl_output_text(folding->output, "host;");
    else if (rank->device_count > 1)
        swl_output_format(folding->output, "device %" PRIu32 ";", device->meta.device);
}

static int print_stack(struct folding *folding, uint32_t index)
{
    const struct frame *frames = folding->frames.items;
    int64_t self_ns = frames[index].self_ns;
    for (; !frames[index].device; index = frames[index].parent) {
        uint32_t *step = swl_array_push(&folding->path);
        if (!step)
            return swl_output_fail_memory(folding->output);
        *step = index;
    }
    print_device(folding, frames[index].device);
    while (folding->path.count) {
        const struct swl_label *label = frames[folding->path.items[--folding->path.count]].label;
        if (label)
            swl_label_cache_print(&folding->names, label, folding->output);
        else
            swl_output_text(folding->output, "[keyed]");
        swl_output_text(folding->output, folding->path.count ? ";" : " ");
    }
    swl_output_format(folding->output, "%" PRId64 "\n", self_ns);
    return folding->output->status;
}

int swl_print_folded(const struct swl_export *job, struct swl_output *output,
                     struct swl_error *error)
{
    struct folding folding = { job->timeline, output, .names.format = format_name,
                               .tops =
                                   calloc(job->timeline->track_count + 1, sizeof *folding.tops) };
    struct swl_visitor visitor = { &folding, take_batch, .wants_starts = true };
    int rc =
        folding.tops ? swl_timeline_walk(job->timeline, &visitor, error) : swl_fail_memory(error);
    for (uint32_t i = 0; rc == 0 && i < folding.frames.count; i++)
        if (folding.frames.items[i].self_ns > 0)
            rc = print_stack(&folding, i);
    free(folding.frames.items);
    free(folding.path.items);
    free(folding.tops);
    swl_map_free(&folding.children);
    swl_label_cache_free(&folding.names);
    return rc;
}
