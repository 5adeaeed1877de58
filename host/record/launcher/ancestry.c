#include "record/launcher/ancestry.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_GENERATIONS 64

static FILE *open_of(int pid, const char *name)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

static bool started_with(int pid, const char *variable, const char *value)
{
    FILE *file = open_of(pid, "environ");
    char *entry = NULL;
    size_t room = 0, length = strlen(variable);
    bool found = false;
    while (file && !found && getdelim(&entry, &room, 0, file) > 0)
        found = !strncmp(entry, variable, length) && entry[length] == '=' &&
                !strcmp(entry + length + 1, value);
    free(entry);
    if (file)
        fclose(file);
    return found;
}

/* As proc(5) numbers them, from the third on; the second is a name that may hold anything. */
static uint64_t stat_field(int pid, int number)
{
    char line[1024] = "";
    FILE *file = open_of(pid, "stat");
    const char *at = file && fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
    if (file)
        fclose(file);
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

struct swl_ancestor swl_ancestor_who_set(const char *variable)
{
    const char *value = getenv(variable);
    struct swl_ancestor ancestor = { .pid = getppid() };
    for (; value && ancestor.generation < MOST_GENERATIONS &&
           started_with(ancestor.pid, variable, value);
         ancestor.generation++)
        ancestor.pid = (int)stat_field(ancestor.pid, 4);
    ancestor.start_ticks = stat_field(ancestor.pid, 22);
    return ancestor;
}
