/* scopes FILE: leaves a scoped span in every way there is. It compiles as C and as C++. */
#include "swl_collector.h"

#include <stdio.h>

/* With -DLEAVES, the spans that hold no other are leaves. */
#ifdef LEAVES
#define INNERMOST SWL_LEAF
#define INNERMOST_TASK SWL_LEAF_TASK
#else
#define INNERMOST SWL_SCOPE
#define INNERMOST_TASK SWL_SCOPE_TASK
#endif

#define NAMES(CATEGORY, NAME)        \
    CATEGORY(WAYS, "ways")           \
    NAME(END, WAYS, "end")           \
    NAME(RETURN, WAYS, "return")     \
    NAME(GOTO, WAYS, "goto")         \
    NAME(BREAK, WAYS, "break")       \
    NAME(CONTINUE, WAYS, "continue") \
    NAME(THROW, WAYS, "throw")       \
    NAME(INNER, WAYS, "inner")
SWL_NAMES(names, NAMES);

static struct swl_lane lane;

static void leave_at_the_end(void)
{
    SWL_SCOPE(&lane, END);
    INNERMOST_TASK(&lane, INNER, 7);
}

static int leave_by_return(int early)
{
    INNERMOST(&lane, RETURN);
    if (early)
        return 1;
    swl_instant(&lane, INNER);
    return 0;
}

static void leave_by_jumps(void)
{
    for (;;) {
        INNERMOST(&lane, BREAK);
        break;
    }
    for (int i = 0; i < 1; i++) {
        INNERMOST(&lane, CONTINUE);
        if (i == 0)
            continue;
        swl_instant(&lane, INNER);
    }
    {
        INNERMOST(&lane, GOTO);
        goto out;
    }
out:
    return;
}

static void leave_by_exception(void)
{
#ifdef __cplusplus
    try {
        INNERMOST(&lane, THROW);
        throw 1;
    } catch (int) {
    }
#endif
}

int main(int argc, char **argv)
{
    static __attribute__((aligned(64))) char region[16384];
    static struct swl_layout layout;
    static struct swl_counter counter;
    layout.lanes = 1;
    layout.ring_bytes = 4096;
    counter.hz = 1000000000;
    swl_region_format(region, sizeof region, &layout);
    swl_device_start(region, &counter);
    swl_names_publish(region, 0, names);
    swl_lane_open(&lane, region, 0, 0, SWL_WORKER, NULL);
    leave_at_the_end();
    leave_by_return(argc);
    leave_by_jumps();
    leave_by_exception();
    swl_lane_close(&lane);
    swl_device_finish(region);

    FILE *file = argc == 2 ? fopen(argv[1], "wb") : NULL;
    if (!file)
        return 1;
    size_t written = fwrite(region, sizeof region, 1, file);
    return fclose(file) != 0 || written != 1;
}
