#include "timeline/doubts/piles.h"

#include "base/quantity.h"
#include "base/text.h"
#include "swl_region.h"
#include "timeline/chunks.h"
#include "timeline/doubts/findings.h"

#include <inttypes.h>

/* Fewer open spans of one name are likelier a program's true shape than a mistake. */
#define LEAST_PILE 16
#define MOST_NAME_BYTES 200

/* The names of a lane's open spans, each as table << 16 | number, or SWL_NO_NAME. */
struct stack {
    uint32_t names[SWL_MAX_DEPTH];
    uint32_t depth, table;
};

struct pile {
    uint32_t depth, count, name;
};

/* Keeps the deepest of the stacks under which markers were lost. */
static void weigh(const struct stack *stack, struct pile *pile)
{
    if (stack->depth <= pile->depth)
        return;
    *pile = (struct pile){ .depth = stack->depth };
    for (uint32_t first = 0; first + pile->count < stack->depth; first++) {
        uint32_t name = stack->names[first], count = 0;
        for (uint32_t i = first; name != SWL_NO_NAME && i < stack->depth; i++)
            count += stack->names[i] == name;
        if (count > pile->count)
            *pile = (struct pile){ stack->depth, count, name };
    }
}

static void follow(struct stack *stack, const struct swl_entry *entry)
{
    if (entry->kind == SWL_ENTRY_BEGIN && stack->depth < SWL_MAX_DEPTH) {
        stack->names[stack->depth++] = stack->table << 16 | entry->name;
    } else if (entry->kind == SWL_ENTRY_END && stack->depth) {
        stack->depth--;
    } else if (entry->kind == SWL_ENTRY_GAP) {
        stack->depth = 0;
    } else if (entry->kind == SWL_ENTRY_CONTEXT) {
        uint32_t depth = (uint32_t)SWL_MIN(entry->values[1], SWL_MAX_DEPTH);
        stack->table = (uint32_t)(entry->values[0] % SWL_MAX_TABLES);
        while (stack->depth < depth)
            stack->names[stack->depth++] = SWL_NO_NAME;
        stack->depth = depth;
    }
}

/* A chunk that cannot be read shows no pile; whoever walks the timeline reports it. */
static struct pile find_pile(const struct swl_rank_source *source, const struct swl_survey *survey)
{
    struct swl_chunks chunks = { .input = source->input };
    struct swl_chunk chunk;
    struct swl_entries entries;
    struct swl_error ignored;
    struct stack stack = { 0 };
    struct pile pile = { 0 };
    if (swl_chunks_fetch(&chunks, survey->last, &chunk, &ignored) > 0 &&
        swl_chunks_load(&chunks, &chunk, &entries, &ignored) > 0) {
        for (struct swl_entry entry; swl_entries_next(&entries, &entry); follow(&stack, &entry))
            if (entry.kind == SWL_ENTRY_LOSS)
                weigh(&stack, &pile);
        weigh(&stack, &pile);
    }
    swl_chunks_close(&chunks);
    return pile;
}

static void explain(struct swl_model *model, const struct swl_timeline_lane *lane,
                    const struct pile *pile, const char *name)
{
    const struct swl_marker_totals *markers = &lane->markers;
    swl_find_in_lane(model, SWL_FINDING_LOSS, lane,
                     "lost %s of its %s markers at a depth of %" PRIu32 " open spans, %" PRIu32
                     " of them '%.*s'; give every begin its end, and call swl_unwind() after a "
                     "longjmp; if they truly nest so deep, %s",
                     swl_show_count(markers->lost).text,
                     swl_show_count(markers->lost + markers->kept + markers->evicted).text,
                     pile->depth, pile->count, swl_text_fit(name, MOST_NAME_BYTES), name,
                     pile->depth < SWL_MAX_DEPTH ? "use a larger ring" : "mark fewer levels");
}

bool swl_piles_explain(struct swl_model *model, const struct swl_timeline_lane *lane)
{
    const struct swl_rank_source *source = &model->sources.items[lane->device->rank->index];
    for (size_t i = lane->track_count; i-- > 0;) {
        const struct swl_survey *survey = &model->trails[lane->tracks[i].index].survey;
        const struct swl_markers_header *last = &survey->last_header;
        struct pile pile = find_pile(source, survey);
        const char *name, *category;
        if (pile.count < (pile.depth < SWL_MAX_DEPTH ? LEAST_PILE : 1))
            continue;
        if (!swl_catalog_name(source->catalog, last->device, last->epoch, pile.name >> 16,
                              pile.name & 0xffff, &name, &category))
            name = "(a name that was not stored)";
        explain(model, lane, &pile, name);
        return true;
    }
    return false;
}
