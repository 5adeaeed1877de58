/* The markers as functions, for languages that cannot inline the collector's. */
#include "swimlane_host.h"

void swl_host_begin(swl_name name)
{
    swl_begin(swl_host_lane(), name);
}

void swl_host_begin_task(swl_name name, uint64_t task)
{
    swl_begin_task(swl_host_lane(), name, task);
}

void swl_host_end(swl_name name)
{
    swl_end(swl_host_lane(), name);
}

void swl_host_begin_keyed(swl_name name, uint64_t key)
{
    swl_begin_keyed(swl_host_lane(), name, key);
}

void swl_host_end_keyed(swl_name name, uint64_t key)
{
    swl_end_keyed(swl_host_lane(), name, key);
}

void swl_host_instant(swl_name name)
{
    swl_instant(swl_host_lane(), name);
}

void swl_host_count(swl_name name, int64_t value)
{
    swl_count(swl_host_lane(), name, value);
}

void swl_host_arg(swl_name owner, swl_name name, int64_t value)
{
    swl_arg(swl_host_lane(), owner, name, value);
}

uint32_t swl_host_depth(void)
{
    return swl_depth(swl_host_lane());
}

void swl_host_unwind(uint32_t depth)
{
    swl_unwind(swl_host_lane(), depth);
}
