/*
 * A script as text. The first line sets the device up, and each other is a step:
 *
 *   LANES RING_BYTES BLOCK_BYTES HZ FIRST_TICKS BITS DIRECT BLOCK KEEP_BYTES
 *   VERB [lane=N] [name=CATEGORY/TEXT] [owner=...] [task=N] [value=N] [from=LANE] [to=LANE]
 * [target=N] [leaf=1]
 */
#include "script.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const verbs[] = {
    [BEGIN] = "begin",
    [END] = "end",
    [BEGIN_KEYED] = "begin_keyed",
    [END_KEYED] = "end_keyed",
    [INSTANT] = "instant",
    [COUNT] = "count",
    [LINK] = "link",
    [ARG] = "arg",
    [OPEN] = "open",
    [CLOSE] = "close",
    [FLUSH] = "flush",
    [POLL] = "poll",
    [WAIT] = "wait",
    [DRAIN] = "drain",
    [RESET] = "reset",
    [FINISH] = "finish",
    [BEGIN_SHARED] = "begin_shared",
    [END_SHARED] = "end_shared",
};

static void print_step(const struct script *script, const struct step *step)
{
    static const char *const fates[] = { "", " dropped", " unpublished" };
    printf("%s", verbs[step->verb]);
    if (step->verb <= POLL)
        printf(" lane=%u", step->lane);
    if (step->verb <= ARG)
        printf(" name=%s", script->names[step->name]);
    if (step->verb == ARG)
        printf(" owner=%s", script->names[step->owner]);
    if (step->has_task || step->task)
        printf(" task=%" PRIu64, step->task);
    if (step->leaf)
        printf(" leaf=1");
    if (step->value)
        printf(" value=%" PRId64, step->value);
    if (step->verb == LINK)
        printf(" from=%u to=%u target=%" PRIu64, step->source_lane, step->target_lane,
               step->target_task);
    printf(" # %td: tick %" PRIu64 ", %" PRId64 " ns%s\n", step - script->steps, step->ticks,
           step->ns, fates[step->fate]);
}

void script_print(const struct script *script)
{
    printf("%u %u %u %" PRIu64 " %" PRIu64 " %u %d %d %" PRIu64 "\n", script->lanes,
           script->ring_bytes, script->block_bytes, script->hz, script->first_ticks, script->bits,
           script->direct, script->block, script->keep_bytes);
    for (size_t i = 0; i < script->count; i++)
        print_step(script, &script->steps[i]);
}

static uint32_t name_of(struct script *script, const char *text)
{
    static char texts[SCRIPT_NAMES][64];
    uint32_t name = 0;
    while (script->names[name] && strcmp(script->names[name], text) != 0)
        name++;
    if (name + 1 == SCRIPT_NAMES || !strchr(text, '/'))
        errx(2, "%s: a script has under %d names, each like CATEGORY/TEXT", text, SCRIPT_NAMES);
    snprintf(texts[name], sizeof texts[name], "%s", text);
    script->names[name] = texts[name];
    return name;
}

static void read_field(struct script *script, struct step *step, char *text)
{
    const char *key = strsep(&text, "=");
    if (!text)
        errx(2, "%s: a field is like KEY=VALUE", key);
    uint64_t number = strtoull(text, NULL, 0);
    if (!strcmp(key, "lane") && number < script->lanes)
        step->lane = (uint32_t)number;
    else if (!strcmp(key, "name"))
        step->name = name_of(script, text);
    else if (!strcmp(key, "owner"))
        step->owner = name_of(script, text);
    else if (!strcmp(key, "task"))
        step->task = number, step->has_task = true;
    else if (!strcmp(key, "leaf"))
        step->leaf = number;
    else if (!strcmp(key, "value"))
        step->value = (int64_t)number;
    else if (!strcmp(key, "from"))
        step->source_lane = (uint32_t)number;
    else if (!strcmp(key, "to"))
        step->target_lane = (uint32_t)number;
    else if (!strcmp(key, "target"))
        step->target_task = number;
    else
        errx(2, "%s=%s: there is no such field, or no such lane", key, text);
}

static void read_step(struct script *script, char *line)
{
    struct step step = { 0 };
    const char *verb = strtok(strsep(&line, "#"), " \n");
    if (!verb)
        return;
    while (strcmp(verbs[step.verb], verb) != 0)
        if (step.verb++ == FINISH)
            errx(2, "there is no step '%s'", verb);
    for (char *field; (field = strtok(NULL, " \n"));)
        read_field(script, &step, field);
    script_add(script, step);
}

struct script script_read(void)
{
    struct script script = { 0 };
    char line[512], *at = line;
    if (!fgets(line, sizeof line, stdin))
        errx(2, "give a script on standard input");
    script.lanes = (uint32_t)strtoul(at, &at, 0);
    script.ring_bytes = (uint32_t)strtoul(at, &at, 0);
    script.block_bytes = (uint32_t)strtoul(at, &at, 0);
    script.hz = strtoull(at, &at, 0);
    script.first_ticks = strtoull(at, &at, 0);
    script.bits = (uint32_t)strtoul(at, &at, 0);
    script.direct = strtoul(at, &at, 0);
    script.block = strtoul(at, &at, 0);
    script.keep_bytes = strtoull(at, &at, 0);
    if (script.lanes > SCRIPT_LANES || script.bits < 16 || script.bits > 64)
        errx(2, "a script has at most %d lanes, and a counter of 16 to 64 bits", SCRIPT_LANES);
    while (fgets(line, sizeof line, stdin))
        read_step(&script, line);
    return script;
}
