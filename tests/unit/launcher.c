#include "record/launcher/launcher.h"

#include "base/array.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

TestSuite(launcher, .timeout = 120);

#define SLURM "SLURM_PROCID=5 SLURM_LOCALID=1 SLURM_NTASKS=8 SLURM_JOB_ID=77 SLURM_STEP_ID=2 "
#define OPEN_MPI "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_LOCAL_RANK=2 OMPI_COMM_WORLD_SIZE=4 "

struct reading { /* NOLINT(clang-analyzer-optin.performance.Padding): the table's order */
    const char *environment;
    int32_t rank, local_rank, world_size;
    const char *run_id;
    int warnings;
};

static void count_warning(void *context, const char *message)
{
    (void)message;
    ++*(int *)context;
}

static void assert_readings(const struct reading *readings, size_t count)
{
    for (const struct reading *want = readings; want < readings + count; want++) {
        struct swl_launch got;
        int warnings = 0;
        char *variables = strdup(want->environment);
        clearenv();
        for (char *variable = strtok(variables, " "); variable; variable = strtok(NULL, " "))
            putenv(variable);
        swl_launch_read(&got, &(struct swl_warner){ count_warning, &warnings });
        clearenv();
        free(variables);
        cr_expect(got.rank == want->rank && got.local_rank == want->local_rank &&
                      got.world_size == want->world_size && !strcmp(got.run_id, want->run_id) &&
                      warnings == want->warnings,
                  "%s: rank %d, local %d, of %d, run '%s', %d warnings", want->environment,
                  got.rank, got.local_rank, got.world_size, got.run_id, warnings);
    }
}

Test(launcher, each_launcher_is_read)
{
    static const struct reading readings[] = {
        { "", -1, -1, -1, "", 0 },
        { "RANK=1 LOCAL_RANK=0 WORLD_SIZE=2 TORCHELASTIC_RUN_ID=x", 1, 0, 2, "x", 0 },
        { "RANK=1 WORLD_SIZE=2 TORCHELASTIC_RUN_ID=none GROUP_WORLD_SIZE=2", 1, -1, 2, "", 0 },
        { OPEN_MPI "PMIX_RANK=3 PMIX_NAMESPACE=91", 3, 2, 4, "91", 0 },
        { "PMI_RANK=2 MPI_LOCALRANKID=0 PMI_SIZE=3", 2, 0, 3, "", 0 },
        { "PMI_ID=2", 2, -1, -1, "", 0 },
        { "PMIX_RANK=6 PMIX_NAMESPACE=n", 6, -1, -1, "n", 0 },
        { SLURM, 5, 1, 8, "77.2", 0 },
    };
    assert_readings(readings, SWL_COUNT(readings));
}

Test(launcher, innermost_wins_and_slurm_completes_only_its_own_tasks)
{
    static const struct reading readings[] = {
        { SLURM OPEN_MPI "RANK=9 WORLD_SIZE=16 TORCHELASTIC_RUN_ID=x", 9, -1, 16, "x", 0 },
        { SLURM "RANK=9 WORLD_SIZE=16", 9, -1, 16, "", 0 },
        { OPEN_MPI "RANK=0 WORLD_SIZE=2", 3, 2, 4, "", 1 },
        { SLURM OPEN_MPI, 3, 2, 4, "", 0 },
        { SLURM "PMI_RANK=5 PMI_SIZE=64", 5, -1, 64, "", 0 },
        { SLURM "PMI_RANK=5 PMI_SIZE=8", 5, 1, 8, "77.2", 0 },
        { SLURM "PMIX_RANK=5 PMIX_NAMESPACE=slurm.pmix.77.2", 5, 1, 8, "slurm.pmix.77.2", 0 },
        { SLURM "PMIX_RANK=5 PMIX_NAMESPACE=prterun", 5, -1, -1, "prterun", 0 },
    };
    assert_readings(readings, SWL_COUNT(readings));
}

Test(launcher, variables_that_are_no_ranks_are_passed_over)
{
    static const struct reading readings[] = {
        { "RANK=1", -1, -1, -1, "", 0 },
        { "ENVIRONMENT=BATCH SLURM_PROCID=0 SLURM_NTASKS=8", -1, -1, -1, "", 0 },
        { "ENVIRONMENT=BATCH " SLURM, 5, 1, 8, "77.2", 0 },
        { "RANK=major WORLD_SIZE=2 " SLURM, 5, 1, 8, "77.2", 1 },
        { "RANK=2 WORLD_SIZE=2", -1, -1, -1, "", 1 },
        { "PMI_RANK=4294967297", -1, -1, -1, "", 1 },
    };
    assert_readings(readings, SWL_COUNT(readings));
}
