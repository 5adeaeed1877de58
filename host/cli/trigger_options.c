#include "cli/trigger_options.h"

#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

#define WINDOW_NS 1000000000
#define LONGEST_NS INT64_C(86400000000000)
#define WINDOWS 10
#define MOST_WINDOWS 10000
#define STALL_AS_GIVEN (-1)

static int64_t time_ns(const char *option, const char *text)
{
    int64_t ns = cli_time_ns(option, text + strspn(text, " "));
    if (ns < 0 || ns > LONGEST_NS)
        cli_usage_error("%s: '%s' must be from zero to a day", option, text);
    return ns;
}

static char *copy_trimmed(const char *text, size_t length)
{
    while (length && text[length - 1] == ' ')
        length--;
    char *copy = strndup(text, length);
    if (!copy)
        cli_out_of_memory();
    return copy;
}

/* A name may have a > of its own, as a template's has: only one before a number counts. */
static void add_condition(struct swl_trigger_options *options, const char *text)
{
    const char *sign = strrchr(text, '>'), *time = sign ? sign + 1 + strspn(sign + 1, " =") : "";
    bool timed = *time && strchr("0123456789.-", *time);
    struct swl_condition condition = { .above_ns = timed ? time_ns("--trigger", time) : -1 };
    condition.above_ns -= timed && sign[1] == '=' && condition.above_ns;
    condition.glob = copy_trimmed(text, timed ? (size_t)(sign - text) : strlen(text));
    if (!*condition.glob)
        cli_usage_error("--trigger: '%s' names no span; write it like 'matmul>5ms'", text);
    if (!swl_array_append(&options->conditions, condition))
        cli_out_of_memory();
}

void cli_trigger_add(struct runner_trigger_plan *plan, const char *text)
{
    plan->options.any = true;
    if (!strcmp(text, "stall"))
        plan->stall_ns = STALL_AS_GIVEN;
    else if (!strcmp(text, "signal"))
        plan->on_signal = true;
    else if (strcmp(text, "call") != 0)
        add_condition(&plan->options, text);
}

void cli_trigger_window(struct runner_trigger_plan *plan, const char *text)
{
    size_t length = strcspn(text, ":");
    char *before = copy_trimmed(text, length);
    plan->options.before_ns = time_ns("--trigger-window", before);
    plan->options.after_ns = time_ns("--trigger-window", text[length] ? text + length + 1 : before);
    free(before);
    if (!plan->options.before_ns && !plan->options.after_ns)
        cli_usage_error("--trigger-window: '%s' holds no time; write it like 2s:500ms", text);
}

void cli_trigger_limit(struct runner_trigger_plan *plan, const char *text)
{
    if (!(plan->options.most_windows = (uint32_t)cli_count("--trigger-limit", text, MOST_WINDOWS)))
        cli_usage_error("--trigger-limit: 0 would save nothing");
}

void cli_triggers_complete(struct cli_recording *request)
{
    struct runner_trigger_plan *plan = &request->plan.triggers;
    struct swl_trigger_options *options = &plan->options;
    bool has_window = options->before_ns || options->after_ns;
    if (!options->any && (has_window || options->most_windows))
        cli_usage_error("--trigger-window and --trigger-limit need a --trigger");
    if (options->any && !strcmp(request->plan.recording.path, "-"))
        cli_usage_error("-o -: --trigger puts its windows beside the capture, and so needs a file");
    if (plan->stall_ns && !(options->latest_ns = plan->stall_ns = request->stall_ns))
        cli_usage_error("--trigger stall: say how long a stall is, as in --stall 5s");
    if (!has_window)
        options->before_ns = options->after_ns = WINDOW_NS;
    if (!options->most_windows)
        options->most_windows = WINDOWS;
}

void cli_triggers_free(struct runner_trigger_plan *plan)
{
    for (size_t i = 0; i < plan->options.conditions.count; i++)
        free(plan->options.conditions.items[i].glob);
    free(plan->options.conditions.items);
}
