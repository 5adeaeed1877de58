#include "export/simpler/dispatches.h"

#include "swl_region.h"

#define MOST_IN_FLIGHT SWL_MAX_LANES /* of one id, among which a task chooses */

struct matching {
    struct swl_sorter *offered, *taken;
    uint64_t taken_count;
    struct swl_block_row *window; /* a ring of MOST_IN_FLIGHT */
    size_t first, end;
    struct swl_sorter cores; /* by task and time */
    struct swl_error *error;
};

int swl_add_by_task(struct swl_sorter *sorter, const struct swl_block_row *row,
                    struct swl_error *error)
{
    return swl_sorter_add(sorter, swl_task_key(row->task), row->begin.ns, row, sizeof *row, error);
}

static struct swl_block_row *dispatch_at(const struct matching *matching, size_t index)
{
    return &matching->window[index % MOST_IN_FLIGHT];
}

/* Brings that one into the window, if it is the next. Returns whether there is such a one. */
static int reach(struct matching *matching, size_t index)
{
    if (index < matching->end)
        return 1;
    int rc = swl_sorter_next(matching->offered, dispatch_at(matching, index), matching->error);
    matching->end += rc > 0;
    return rc;
}

static int retire_first(struct matching *matching)
{
    const struct swl_block_row *dispatch = dispatch_at(matching, matching->first++);
    return dispatch->serial ? swl_add_by_task(matching->taken, dispatch, matching->error) : 0;
}

static bool is_past(const struct swl_block_row *dispatch, const struct swl_block_row *core)
{
    return dispatch->serial || dispatch->task < core->task ||
           (dispatch->task == core->task &&
            dispatch->end.ns + dispatch->error_ns + core->error_ns < core->begin.ns);
}

static bool is_to_come(const struct swl_block_row *dispatch, const struct swl_block_row *core)
{
    return dispatch->task != core->task ||
           dispatch->begin.ns - dispatch->error_ns - core->error_ns > core->begin.ns;
}

static int match_core(void *context, void *record)
{
    struct matching *matching = context;
    const struct swl_block_row *core = record;
    for (size_t at = matching->first; at < matching->first + MOST_IN_FLIGHT; at++) {
        int rc = reach(matching, at);
        if (rc <= 0)
            return rc;
        struct swl_block_row *dispatch = dispatch_at(matching, at);
        if (is_past(dispatch, core)) {
            if (at == matching->first && (rc = retire_first(matching)) < 0)
                return rc;
        } else if (is_to_come(dispatch, core)) {
            break;
        } else if (dispatch->lane == UINT32_MAX || dispatch->lane == core->lane) {
            dispatch->serial = core->serial;
            dispatch->lane = core->lane;
            matching->taken_count++;
            break;
        }
    }
    return 0;
}

static int sort_core(void *context, void *record)
{
    struct matching *matching = context;
    const struct swl_block_row *core = record;
    return core->has_task ? swl_add_by_task(&matching->cores, core, matching->error) : 0;
}

int swl_match_dispatches(struct swl_sorter *cores, struct swl_sorter *offered,
                         struct swl_sorter *taken, uint64_t *taken_count, struct swl_error *error)
{
    struct matching matching = { offered, taken, .error = error };
    if (!(matching.window = calloc(MOST_IN_FLIGHT, sizeof *matching.window)))
        return swl_fail_memory(error);
    int rc = swl_sorter_rewind(offered, error)
                 ?: swl_sorter_walk(cores, sort_core, &matching, error)
                 ?: swl_sorter_walk(&matching.cores, match_core, &matching, error);
    while (rc == 0 && matching.first < matching.end)
        rc = retire_first(&matching);
    *taken_count = matching.taken_count;
    swl_sorter_free(&matching.cores);
    free(matching.window);
    return rc;
}
