#include "record/launcher/attempt.h"

#include "capture/identity.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool are_same(const char *a, const char *b)
{
    return a && b && !strcmp(a, b);
}

/*
 * torchrun counts only the restarts that a failure on its own node caused. One that another node
 * caused, by failing or joining, shows in nothing but the capture that is already there.
 */
static bool is_earlier_attempt(const struct swl_capture_meta *found, bool force,
                               const struct swl_capture_meta *meta)
{
    if (!meta->node_count || (!meta->attempt && meta->node_count == 1))
        return false;
    if (are_same(found->agent, meta->agent))
        return found->rank == meta->rank || found->world_size != meta->world_size;
    return !force && are_same(found->run_id, meta->run_id) && found->rank == meta->rank;
}

static bool is_taken(char *path, bool force, const struct swl_capture_meta *meta)
{
    struct stat file;
    struct swl_capture_meta found;
    if (stat(path, &file) || !S_ISREG(file.st_mode))
        return false;
    json_t *record = swl_part_describe(
        &(struct swl_part){ path, .fd = -1, .bytes = (uint64_t)file.st_size }, &found);
    bool taken = record && (is_earlier_attempt(&found, force, meta) ||
                            (meta->attempt && !force && found.rank == meta->rank));
    json_decref(record);
    return taken;
}

char *swl_attempt_choose(const char *path, bool force, struct swl_capture_meta *meta)
{
    struct stat file;
    if (!meta->agent || (!stat(path, &file) && !S_ISREG(file.st_mode)))
        return strdup(path);
    for (;; meta->attempt++) {
        char *chosen = meta->attempt ? swl_attempt_path(path, meta->attempt) : strdup(path);
        if (!chosen || !is_taken(chosen, force, meta))
            return chosen;
        free(chosen);
    }
}
