/* Steps by ranks. Ranks in lock step have equal steps, so a cell also has the time not in waits. */
#ifndef SWL_EXPORT_PAGE_STEP_MAP_H
#define SWL_EXPORT_PAGE_STEP_MAP_H

#include "export/chart.h"
#include "report/usage/steps.h"
#include "json/writer.h"

/* Of the steps that share a column, the one with most work. */
struct swl_step_cell {
    const struct swl_step_mark *mark; /* NULL: the rank has none there */
    float work_ns;
};

struct swl_step_map {
    const struct swl_steps *steps;
    size_t latest_mark;
    size_t columns;
    struct swl_step_cell *cells; /* by rank, then column */
    /* Of the current rank. */
    SWL_ARRAY(float) waits_ns; /* by mark */
    bool *lane_waits;          /* by lane */
    uint32_t waiting_lanes;
};

/* These two return false when memory is out. Free the map either way. */
bool swl_step_map_init(struct swl_step_map *map, const struct swl_timeline *timeline,
                       const struct swl_steps *steps);
bool swl_step_map_add_wait(struct swl_step_map *map, const struct swl_span *span);
void swl_step_map_end_rank(struct swl_step_map *map, size_t rank);

void swl_step_map_write(const struct swl_step_map *map, const struct swl_chart *chart,
                        struct swl_document *document);
void swl_step_map_free(struct swl_step_map *map);

#endif
