/*
 * Times every row of a small kernel with a leaf span, on the host's lanes:
 *   swimlane record -o leaves.swl -- ./leaf_loop
 */
#include <swimlane_host.h>

#include <stdio.h>

#define ROWS 1000
#define COLUMNS 256

static float sum_row(uint64_t row)
{
    float sum = 0;
    for (uint64_t column = 0; column < COLUMNS; column++)
        sum += (float)(row ^ column);
    return sum;
}

int main(void)
{
    struct swl_lane *lane = swl_host_lane();
    swl_name kernel = swl_host_name("compute", "kernel"), one_row = swl_host_name("compute", "row");
    volatile float total = 0;

    SWL_SCOPE(lane, kernel);
    for (uint64_t row = 0; row < ROWS; row++) {
        SWL_LEAF_TASK(lane, one_row, row);
        total += sum_row(row);
    }
    printf("%g\n", total);
    return 0;
}
