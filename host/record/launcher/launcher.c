#include "record/launcher/launcher.h"

#include "base/array.h"
#include "base/quantity.h"
#include "capture/format.h"
#include "record/launcher/ancestry.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define TORCHRUN "TORCHELASTIC_RUN_ID"

/* The names of one launcher's variables. */
struct launcher {
    const char *rank, *local_rank, *world_size, *run_id;
    const char *sign; /* must be set too, where its name for the rank is a common word */
};

/* Variables are inherited, so the innermost launcher wins. This is how they usually nest. */
static const struct launcher launchers[] = {
    { "RANK", "LOCAL_RANK", "WORLD_SIZE", TORCHRUN, TORCHRUN },
    { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE",
      "PMIX_NAMESPACE", NULL },
    { "PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE", NULL, NULL },
    { "PMI_ID", "MPI_LOCALRANKID", NULL, NULL, NULL },
    { "PMIX_RANK", NULL, NULL, "PMIX_NAMESPACE", NULL },
    { "RANK", "LOCAL_RANK", "WORLD_SIZE", NULL, "WORLD_SIZE" }, /* a pod, or a script */
};

static const struct launcher slurm = { "SLURM_PROCID", "SLURM_LOCALID", "SLURM_NTASKS",
                                       "SLURM_JOB_ID", NULL };

static const struct swl_launch absent = { .rank = -1, .local_rank = -1, .world_size = -1 };

static const char *text_of(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    return text ? text : "";
}

static int32_t number_of(const char *variable, const struct swl_warner *warner)
{
    const char *text = text_of(variable);
    uint64_t number;
    if (swl_parse_count(text, &number) && number <= SWL_MAX_RANKS)
        return (int32_t)number;
    if (*text)
        swl_warn(warner, "%s='%s' is no whole number up to %d, and is ignored", variable, text,
                 SWL_MAX_RANKS);
    return -1;
}

static struct swl_launch read_launcher(const struct launcher *launcher,
                                       const struct swl_warner *warner)
{
    if (launcher->sign && (!*text_of(launcher->sign) || !*text_of(launcher->world_size)))
        return absent;
    struct swl_launch launch = { .rank = number_of(launcher->rank, warner),
                                 .rank_source = launcher->rank };
    if (launch.rank < 0)
        return absent;
    launch.local_rank = number_of(launcher->local_rank, warner);
    launch.world_size = number_of(launcher->world_size, warner);
    if (launch.world_size >= 0 && launch.rank >= launch.world_size) {
        swl_warn(warner, "%s=%d is not below %s=%d, so both are ignored", launcher->rank,
                 launch.rank, launcher->world_size, launch.world_size);
        return absent;
    }
    /* torchrun gives "none" to every run that was not named. */
    if (strcmp(text_of(launcher->run_id), "none") != 0)
        snprintf(launch.run_id, sizeof launch.run_id, "%s", text_of(launcher->run_id));
    return launch;
}

static struct swl_launch read_slurm(const struct swl_warner *warner)
{
    const char *step = text_of("SLURM_STEP_ID");
    /* A batch script has these variables too, yet is none of the ranks. */
    if (!*step && !strcmp(text_of("ENVIRONMENT"), "BATCH"))
        return absent;
    struct swl_launch launch = read_launcher(&slurm, warner);
    if (*launch.run_id && *step)
        snprintf(launch.run_id, sizeof launch.run_id, "%s.%s", text_of(slurm.run_id), step);
    return launch;
}

/* Whether Slurm's tasks are these very ranks, and not, say, one proxy for each node. */
static bool is_slurm_task(const struct swl_launch *launch, const struct swl_launch *task)
{
    static const char plugin[] = "slurm.pmix.";
    if (launch->rank != task->rank)
        return false;
    if (launch->world_size < 0)
        return !strncmp(launch->run_id, plugin, sizeof plugin - 1);
    return launch->world_size == task->world_size;
}

static bool same_place(const struct swl_launch *a, const struct swl_launch *b)
{
    return a->rank == b->rank && (a->world_size == b->world_size || a->world_size < 0);
}

static unsigned generation_of(const struct launcher *launcher)
{
    return swl_ancestor_who_set(launcher->sign && launcher->run_id ? launcher->sign
                                                                   : launcher->rank)
        .generation;
}

/* The one whose variables the nearest ancestor set. NULL if there is none. */
static const struct launcher *read_innermost(struct swl_launch *launch,
                                             const struct swl_warner *warner)
{
    const struct launcher *chosen = NULL;
    *launch = absent;
    for (const struct launcher *one = launchers; one < launchers + SWL_COUNT(launchers); one++) {
        bool read_already = !one->run_id && one->sign && *text_of(TORCHRUN);
        struct swl_launch found = read_already ? absent : read_launcher(one, warner);
        if (found.rank < 0)
            continue;
        if (!chosen ||
            (!same_place(&found, launch) && generation_of(one) < generation_of(chosen))) {
            *launch = found;
            chosen = one;
        } else if (one->sign && found.rank != launch->rank &&
                   generation_of(one) == generation_of(chosen)) {
            swl_warn(warner,
                     "%s=%d and %s=%d disagree, and the first is taken; if that is wrong, "
                     "give --rank and --world-size",
                     chosen->rank, launch->rank, one->rank, found.rank);
        }
    }
    return chosen;
}

/*
 * What all the workers of one torchrun process share, over all its restarts. That makes a folder
 * of its own for their logs, unless told to keep none.
 */
static uint64_t hash_agent(void)
{
    char text[PATH_MAX + 2 * HOST_NAME_MAX] = "";
    const char *logs = text_of("TORCHELASTIC_ERROR_FILE"), *attempt = strstr(logs, "/attempt_");
    if (attempt)
        return XXH3_64bits(logs, (size_t)(attempt - logs));
    struct swl_ancestor agent = swl_ancestor_who_set(TORCHRUN);
    gethostname(text, HOST_NAME_MAX);
    snprintf(strchr(text, 0), PATH_MAX, " %d %" PRIu64 " %s", agent.pid, agent.start_ticks,
             text_of("MASTER_PORT"));
    return XXH3_64bits(text, strlen(text));
}

/* A run of several nodes has nothing to be named by: their agents share no random value. */
static void read_torchrun(struct swl_launch *launch, const struct swl_warner *warner)
{
    int32_t attempt = number_of("TORCHELASTIC_RESTART_COUNT", warner);
    int32_t node = number_of("GROUP_RANK", warner), nodes = number_of("GROUP_WORLD_SIZE", warner);
    snprintf(launch->agent, sizeof launch->agent, "%016" PRIx64, hash_agent());
    launch->attempt = (uint32_t)SWL_MAX(attempt, 0);
    launch->node = (uint32_t)SWL_MAX(node, 0);
    launch->node_count = (uint32_t)SWL_MAX(nodes, (int32_t)launch->node + 1);
    if (!*launch->run_id && launch->node_count == 1)
        snprintf(launch->run_id, sizeof launch->run_id, "torchrun-%s", launch->agent);
}

void swl_launch_read(struct swl_launch *launch, const struct swl_warner *warner)
{
    struct swl_launch task = read_slurm(warner);
    bool torchrun = read_innermost(launch, warner) == launchers;
    if (launch->rank < 0) {
        *launch = task;
    } else if (is_slurm_task(launch, &task)) {
        launch->world_size = task.world_size;
        if (launch->local_rank < 0)
            launch->local_rank = task.local_rank;
        if (!*launch->run_id)
            memcpy(launch->run_id, task.run_id, sizeof task.run_id);
    }
    if (torchrun)
        read_torchrun(launch, warner);
}

int swl_launch_complete(const struct swl_launch *launch, struct swl_capture_meta *meta,
                        struct swl_error *error)
{
    if (meta->rank < 0) {
        meta->rank = launch->rank;
        meta->rank_source = launch->rank_source;
    }
    if (meta->world_size < 0)
        meta->world_size = launch->world_size;
    if (!meta->run_id && *launch->run_id)
        meta->run_id = launch->run_id;
    meta->agent = *launch->agent ? launch->agent : NULL;
    meta->attempt = launch->attempt;
    meta->node = launch->node;
    meta->node_count = launch->node_count;
    if (meta->world_size >= 0 && meta->rank >= meta->world_size)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "rank %d (from %s) is not below the world size of %d; ranks count from 0",
                        meta->rank, meta->rank_source, meta->world_size);
    return 0;
}
