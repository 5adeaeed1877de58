#include "timeline/survey.h"

#include <stdlib.h>

struct surveyor {
    struct swl_rank_source *source;
    struct swl_map places;
    bool tail_only;
    struct swl_error *error;
};

static struct swl_survey *survey_of(struct surveyor *surveyor,
                                    const struct swl_markers_header *header)
{
    struct swl_rank_source *source = surveyor->source;
    uint64_t lane = (uint64_t)header->device << 32 | header->lane;
    uint64_t epoch = surveyor->tail_only ? 0 : header->epoch;
    uint32_t place = swl_map_get(&surveyor->places, lane, epoch);
    if (place != SWL_MAP_NONE)
        return &source->surveys.items[place];
    return swl_map_put(&surveyor->places, lane, epoch, (uint32_t)source->surveys.count)
               ? swl_array_push(&source->surveys)
               : NULL;
}

static int take_chunk(void *context, size_t part, const struct swl_chunk *chunk)
{
    struct surveyor *surveyor = context;
    const struct swl_markers_header *header = &chunk->markers;
    struct swl_survey *survey = survey_of(surveyor, header);
    if (!survey)
        return swl_fail_memory(surveyor->error);
    if (surveyor->tail_only)
        *survey = (struct swl_survey){ 0 };
    survey->last = (struct swl_chunk_place){ part, chunk->offset };
    survey->last_header = *header;
    survey->last_written.ns = chunk->header.written_ns;
    survey->flags |= header->flags;
    survey->chunks++;
    survey->bytes += chunk->header.payload_bytes;
    if (!survey->stamped) {
        bool has_stamp = header->markers || header->first_ticks || header->last_ticks;
        survey->first = survey->last;
        survey->first_ticks = has_stamp ? header->first_ticks : header->dropped_ticks;
        survey->stamped = has_stamp;
    }
    surveyor->source->has_links |= (header->flags & SWL_MARKERS_LINKS) != 0;
    surveyor->source->has_shared |= (header->flags & SWL_LANE_SHARES) != 0;
    return 0;
}

static uint64_t order_of(const struct swl_survey *survey)
{
    const struct swl_markers_header *header = &survey->last_header;
    return (uint64_t)header->device << 48 | (uint64_t)header->lane << 24 | header->epoch;
}

static int compare_surveys(const void *left, const void *right)
{
    return (order_of(left) > order_of(right)) - (order_of(left) < order_of(right));
}

int swl_source_survey(struct swl_rank_source *source, bool tail_only, struct swl_error *error)
{
    struct surveyor surveyor = { .source = source, .tail_only = tail_only, .error = error };
    struct swl_catalog_options options = { tail_only, take_chunk, &surveyor };
    int rc = swl_catalog_open(source->input->parts.items, source->input->parts.count, &options,
                              &source->catalog, error);
    swl_map_free(&surveyor.places);
    if (source->surveys.count)
        qsort(source->surveys.items, source->surveys.count, sizeof *source->surveys.items,
              compare_surveys);
    return rc;
}
