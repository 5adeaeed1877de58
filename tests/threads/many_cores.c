/* Preloaded, it makes a process seem to have 64 cores. */
#include <sched.h>

int sched_getaffinity(pid_t process, size_t bytes, cpu_set_t *cores)
{
    (void)process;
    CPU_ZERO_S(bytes, cores);
    for (size_t i = 0; i < 64; i++)
        CPU_SET_S(i, bytes, cores);
    return 0;
}
