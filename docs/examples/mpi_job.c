/* An MPI job that marks its steps. Rank 1 hangs while it reads the input of step 40. */
#include <swimlane_host.h>

#include <mpi.h>
#include <unistd.h>

static void read_input(int rank, uint64_t step)
{
    SWL_SCOPE_TASK(swl_host_lane(), swl_host_name("io", "read input"), step);
    usleep(5000);
    if (rank == 1 && step == 40)
        sleep(3600);
}

static void exchange(uint64_t step)
{
    SWL_SCOPE_TASK(swl_host_lane(), swl_host_name("wait", "exchange"), step);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (uint64_t step = 0; step < 100; step++) {
        read_input(rank, step);
        exchange(step);
    }
    return MPI_Finalize();
}
