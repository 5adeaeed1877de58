/* Decodes markers and arguments in bulk. All else, and all that is corrupt, is left to decode.c. */
#include "record/ring/repeats.h"
#include "record/ring/run.h"

#define CHAIN_WORDS 1024 /* bounds the stack, where a compiler makes no tail calls */

/* The record with which the next block starts if it says nothing new, or else 0. */
SWL_HOT uint64_t next_context(const struct swl_marker_run *run)
{
    uint32_t depth = swl_stream_depth(run->stream) + (uint32_t)(run->place.top - run->waiting);
    uint32_t tag = run->decoder->context | depth << SWL_CONTEXT_DEPTH_SHIFT;
    return depth < SWL_MAX_DEPTH ? run->high | tag : 0;
}

static void take_row(struct swl_marker_run *run)
{
    struct swl_run_place *place = &run->place;
    struct swl_repeats row = { place->at,
                               run->blocks,
                               next_context(run),
                               place->out,
                               run->packing.task_step,
                               SWL_TAG_VALUES(*place->at) };
    if (!row.context)
        return;
    swl_repeats_pack(&row);
    uint32_t contexts =
        (uint32_t)(row.blocks.block_end - run->blocks.block_end) / row.blocks.block_words;
    uint32_t words = (uint32_t)(row.at - place->at) - 2 * contexts;
    run->markers += 2 * (words / SWL_LEAF_WORDS(row.has_task));
    run->blocks = row.blocks;
    swl_run_pass_span(run, swl_repeats_last(&row), row.at - 2);
    if (row.has_task)
        run->packing.task = swl_record_value(run->last_begin, 0);
    *place = (struct swl_run_place){ row.at, row.out, row.at[-1], place->name, place->top };
}

/* Goes on to the next block, if this one is used up and nothing changes. */
SWL_HOT bool cross_block(struct swl_marker_run *run)
{
    const uint32_t *at = run->place.at, *next = run->blocks.block_end;
    uint64_t context;
    if (run->blocks.end - next < 2 || (at < next && (at[0] != SWL_RECORD_PAD || next - at > 8)))
        return false;
    memcpy(&context, next, sizeof context);
    if (!context || context != next_context(run))
        return false;
    run->place.at = next + 2;
    swl_blocks_advance(&run->blocks);
    return true;
}

/* Takes one chain of steps, and says whether another can follow. */
SWL_HOT bool take_chain(struct swl_marker_run *run)
{
    const uint32_t *from = run->place.at, *stop = SWL_MIN(run->blocks.block_end, run->blocks.end);
    enum swl_step outcome =
        swl_run_take_steps(run, stop - from > CHAIN_WORDS ? from + CHAIN_WORDS : stop);
    if (outcome == SWL_STEP_REFUSED)
        return (run->stop < stop && run->place.at > from) || cross_block(run);
    if (outcome == SWL_STEP_REPEATED)
        take_row(run);
    else
        swl_run_take_unusual(run);
    return true;
}

const uint32_t *swl_decode_markers(struct swl_decoder *decoder, const uint32_t *at,
                                   struct swl_blocks blocks)
{
    struct swl_stream *stream = &decoder->stream;
    struct swl_stream_cursor cursor = swl_stream_enter(stream);
    struct swl_waiting waiting[1 + SWL_MOST_WAITING];
    uint64_t high = (uint64_t)decoder->ticks_high << 32;
    struct swl_marker_run run = { stream,
                                  decoder,
                                  blocks,
                                  .high = high,
                                  .packing = cursor.packing,
                                  .place = { at, cursor.at, cursor.packing.ticks - high,
                                             cursor.packing.name, waiting },
                                  .ceiling = waiting + SWL_MOST_WAITING,
                                  .waiting = waiting };
    waiting[0].end_tag = 0;
    /* An argument has no stamp, so one that comes first goes alone. */
    if ((uint16_t)*at == SWL_TAG(SWL_RECORD_ARG, 1, 0))
        run.blocks.end = SWL_MIN(blocks.end, at + 4);
    while (take_chain(&run))
        continue;
    swl_run_hand_over(&run);
    run.packing.ticks = high + run.place.ticks;
    run.packing.name = (uint16_t)run.place.name;
    cursor = (struct swl_stream_cursor){ run.packing, run.place.out, run.markers };
    swl_stream_leave(stream, cursor, high | at[1]);
    return run.place.at;
}
