/* One call of every marker and lane function: what the collector's size is measured with. */
#include "swl_collector.h"

/* As SWL_NAMES would make it, without the table: names are the user's bytes. */
enum {
    NAME = 1 | 1 << 16
};

bool every_call(struct swl_lane *lane, void *region, const struct swl_counter *counter,
                const struct swl_name_entry *names, uint32_t value)
{
    swl_device_start(region, counter);
    swl_names_publish(region, 0, names);
    swl_name_add(region, 0, swl_category_add(region, 0, names->text), names->text);
    swl_lane_open(lane, region, 0, 0, SWL_WORKER, names->text);
    swl_begin(lane, NAME);
    swl_begin_task(lane, NAME, value);
    swl_arg(lane, NAME, NAME, value);
    swl_end(lane, NAME);
    struct swl_leaf leaf;
    swl_leaf_begin_task(&leaf, lane, NAME, value);
    swl_leaf_end(&leaf);
    swl_begin_keyed(lane, NAME, value);
    swl_end_keyed(lane, NAME, value);
    swl_instant(lane, NAME);
    swl_count(lane, NAME, value);
    swl_link(lane, NAME, 0, value, 1, value);
    swl_lane_poll(lane);
    swl_lane_flush(lane);
    swl_lane_close(lane);
    swl_device_finish(region);
    return swl_runner_ready(region, 0);
}
