#include "timeline/choices.h"

#include "base/array.h"
#include "base/quantity.h"

#include <string.h>

struct choice {
    struct swl_choices *lists;
    struct swl_timeline_options *options;
    struct swl_selection *selection;
    const char *option, *value;
    struct swl_error *error;
};

static int choose_edge(const struct choice *choice, int64_t *ns, bool *chosen)
{
    const struct swl_selection *selection = choice->selection;
    if (!swl_parse_time(choice->value, ns))
        return swl_fail(choice->error, SWL_ERROR_ARGUMENT,
                        "--%s: '%s' is no time; write it like 1.5s, 20ms, 3us, 40ns, 5m or 1h30m",
                        choice->option, choice->value);
    *chosen = true;
    if (selection->has_from && selection->has_to && selection->from_ns > selection->to_ns &&
        (selection->from_ns < 0) == (selection->to_ns < 0))
        return swl_fail(choice->error, SWL_ERROR_ARGUMENT, "--from lies after --to; swap them");
    return 0;
}

static int choose_from(const struct choice *choice)
{
    return choose_edge(choice, &choice->selection->from_ns, &choice->selection->has_from);
}

static int choose_to(const struct choice *choice)
{
    return choose_edge(choice, &choice->selection->to_ns, &choice->selection->has_to);
}

static int choose_lanes(const struct choice *choice)
{
    struct swl_choices *lists = choice->lists;
    const char *rest = choice->value;
    choice->selection->lanes = lists->lanes;
    do {
        uint64_t first, last;
        if (!(rest = swl_parse_range(rest, &first, &last)) || last >= SWL_MAX_LANES)
            return swl_fail(choice->error, SWL_ERROR_ARGUMENT,
                            "--lane: '%s' is no list of whole numbers from 0 to %u; write it like "
                            "3 or 0-2,5",
                            choice->value, SWL_MAX_LANES - 1);
        for (uint32_t lane = (uint32_t)first; lane <= last; lists->has_lane[lane++] = true)
            if (!lists->has_lane[lane])
                lists->lanes[choice->selection->lane_count++] = lane;
    } while (*rest);
    return 0;
}

static int choose_name(const struct choice *choice)
{
    if (choice->selection->name_glob)
        return swl_fail(choice->error, SWL_ERROR_ARGUMENT,
                        "--name takes one pattern, and was given twice");
    choice->selection->name_glob = choice->value;
    return 0;
}

static int choose_barrier(const struct choice *choice)
{
    choice->options->barrier = choice->value;
    return 0;
}

static const struct {
    const char *option;
    int (*choose)(const struct choice *choice);
} choosers[] = {
    { "from", choose_from }, { "to", choose_to },           { "lane", choose_lanes },
    { "name", choose_name }, { "barrier", choose_barrier },
};

int swl_choose(struct swl_choices *choices, struct swl_timeline_options *options,
               const char *option, const char *value, struct swl_error *error)
{
    struct choice choice = { choices, options, &options->selection, option, value, error };
    for (size_t i = 0; i < SWL_COUNT(choosers); i++)
        if (!strcmp(option, choosers[i].option))
            return choosers[i].choose(&choice);
    return swl_fail(error, SWL_ERROR_ARGUMENT,
                    "there is no selection by '%s'; `swimlane export --help` lists them", option);
}
