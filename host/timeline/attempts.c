#include "timeline/attempts.h"

#include "timeline/doubts/findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* More than the nodes of one run start apart after their rendezvous, and than their clocks differ.
 */
#define APART_NS 10000000000

static int64_t began_ns(const struct swl_catalog *catalog)
{
    return catalog->first_clocks.wall_ns;
}

static bool ended_before(const struct swl_catalog *older, const struct swl_catalog *newer,
                         int64_t margin_ns)
{
    const struct swl_clocks_meta *clocks = &older->last_clocks;
    double ended_ns = (double)clocks->wall_ns + ((double)older->last.ns - (double)clocks->raw.ns);
    return ended_ns + (double)margin_ns < (double)began_ns(newer);
}

bool swl_attempts_ran_apart(const struct swl_catalog *older, const struct swl_catalog *newer)
{
    const struct swl_capture_meta *a = &older->meta, *b = &newer->meta;
    return a->agent && b->agent && !a->run_id && !b->run_id && strcmp(a->agent, b->agent) != 0 &&
           began_ns(older) <= began_ns(newer) &&
           (a->node == b->node || ended_before(older, newer, APART_NS));
}

/* A node that has joined since counts its attempts from 0, but runs beside the others. */
static bool was_restarted(const struct swl_catalog *older, const struct swl_catalog *latest)
{
    return older->meta.agent && older->meta.attempt < latest->meta.attempt &&
           began_ns(older) <= began_ns(latest) &&
           (!strcmp(older->meta.agent, latest->meta.agent) || ended_before(older, latest, 0));
}

void swl_attempts_keep_latest(struct swl_model *model)
{
    const struct swl_catalog *latest = NULL;
    const char *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < model->sources.count; i++) {
        const struct swl_catalog *catalog = model->sources.items[i].catalog;
        if (catalog->meta.agent && catalog->meta.attempt &&
            (!latest || began_ns(catalog) > began_ns(latest)))
            latest = catalog;
    }
    for (size_t i = 0; latest && i < model->sources.count; i++) {
        if (was_restarted(model->sources.items[i].catalog, latest)) {
            model->sources.items[i].left_out = true;
            example = count++ ? example : model->sources.items[i].input->path;
        }
    }
    if (count)
        swl_find(model, SWL_FINDING_NOTE,
                 "the launcher restarted its workers, and this is the latest attempt (%" PRIu32
                 "); %zu capture%s of earlier attempts %s left out, such as %s; name those alone "
                 "to read them",
                 latest->meta.attempt, count, swl_plural(count), count == 1 ? "is" : "are",
                 example);
}

void swl_attempts_mention_later(struct swl_model *model, const struct swl_input *input,
                                const struct swl_capture_meta *meta)
{
    char *latest = NULL, *next = NULL;
    for (uint32_t attempt = 1;
         meta->agent && !meta->attempt && (next = swl_attempt_path(input->path, attempt)) &&
         !access(next, F_OK);
         attempt++) {
        free(latest);
        latest = next;
    }
    if (latest)
        swl_find(model, SWL_FINDING_NOTE,
                 "%s is the first attempt of a job that was restarted; the latest is %s, which "
                 "naming their folder takes",
                 input->path, latest);
    free(latest);
    free(next);
}
