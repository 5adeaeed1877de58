#include "timeline/selection/choices.h"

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

static int choose_ranges(const struct choice *choice, struct swl_range *room,
                         struct swl_ranges *ranges)
{
    const char *rest = choice->value;
    ranges->items = room;
    do {
        uint64_t first, last;
        if (!(rest = swl_parse_range(rest, &first, &last)) || last > INT32_MAX)
            return swl_fail(choice->error, SWL_ERROR_ARGUMENT,
                            "--%s: '%s' is no list of whole numbers; write it like 3 or 0,2-5",
                            choice->option, choice->value);
        if (ranges->count == SWL_MOST_RANGES)
            return swl_fail(choice->error, SWL_ERROR_ARGUMENT,
                            "--%s lists more than %d numbers; join some into ranges, like 2-5",
                            choice->option, SWL_MOST_RANGES);
        room[ranges->count++] = (struct swl_range){ (uint32_t)first, (uint32_t)last };
    } while (*rest);
    return 0;
}

static int choose_ranks(const struct choice *choice)
{
    return choose_ranges(choice, choice->lists->ranks, &choice->selection->ranks);
}

static int choose_devices(const struct choice *choice)
{
    return choose_ranges(choice, choice->lists->devices, &choice->selection->devices);
}

static int choose_steps(const struct choice *choice)
{
    struct swl_selection *selection = choice->selection;
    const char *text = choice->value;
    char first[32] = "";
    size_t length = strcspn(text, ":");
    memcpy(first, text, SWL_MIN(length, sizeof first - 1));
    selection->has_steps = true;
    selection->first_step = 0;
    selection->end_step = UINT64_MAX;
    if (!text[length] || (length && !swl_parse_count(first, &selection->first_step)) ||
        (text[length + 1] && !swl_parse_count(text + length + 1, &selection->end_step)))
        return swl_fail(choice->error, SWL_ERROR_ARGUMENT,
                        "--steps: '%s' is no range of steps; write it like 10:20, 10: or :20",
                        text);
    if (selection->first_step >= selection->end_step)
        return swl_fail(choice->error, SWL_ERROR_ARGUMENT,
                        "--steps %s holds no step, since the second is left out; 5:6 is step 5",
                        text);
    return 0;
}

static int choose_once(const struct choice *choice, const char *what, const char **value)
{
    if (*value)
        return swl_fail(choice->error, SWL_ERROR_ARGUMENT, "--%s takes one %s, and was given twice",
                        choice->option, what);
    *value = choice->value;
    return 0;
}

static int choose_name(const struct choice *choice)
{
    return choose_once(choice, "pattern", &choice->selection->name_glob);
}

static int choose_category(const struct choice *choice)
{
    return choose_once(choice, "pattern", &choice->selection->category_glob);
}

static int choose_step(const struct choice *choice)
{
    return choose_once(choice, "name", &choice->selection->step);
}

static int choose_by(const struct choice *choice)
{
    return choose_once(choice, "name", &choice->selection->by);
}

static int choose_barrier(const struct choice *choice)
{
    choice->options->barrier = choice->value;
    return 0;
}

static int choose_elf(const struct choice *choice)
{
    choice->options->elf = choice->value;
    return 0;
}

static const struct {
    const char *option;
    int (*choose)(const struct choice *choice);
} choosers[] = {
    { "from", choose_from },  { "to", choose_to },           { "lane", choose_lanes },
    { "name", choose_name },  { "barrier", choose_barrier }, { "elf", choose_elf },
    { "rank", choose_ranks }, { "device", choose_devices },  { "category", choose_category },
    { "step", choose_step },  { "steps", choose_steps },     { "by", choose_by },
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
