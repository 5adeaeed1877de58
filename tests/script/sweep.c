#include "sweep.h"

#include "base/array.h"
#include "base/order.h"

#include <err.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Shared by all processes. */
struct board {
    atomic_uint next;
    unsigned end;
    struct worker {
        pid_t pid;
        unsigned seed; /* the one that it is at */
    } workers[CPU_SETSIZE];
};

static void start_worker(void (*check)(unsigned seed), struct board *board, struct worker *worker)
{
    pid_t pid = fork();
    if (pid < 0)
        err(1, "fork");
    if (pid) {
        worker->pid = pid;
        return;
    }
    while ((worker->seed = board->next++) < board->end)
        check(worker->seed);
    _exit(0);
}

static int by_value(const void *left, const void *right)
{
    return SWL_ORDER(*(const unsigned *)left, *(const unsigned *)right);
}

unsigned sweep(void (*check)(unsigned seed), unsigned first, unsigned count)
{
    struct board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    SWL_ARRAY(unsigned) failed = { 0 };
    cpu_set_t cores;
    if (board == MAP_FAILED || sched_getaffinity(0, sizeof cores, &cores))
        err(1, "cannot start the sweep");
    board->next = first;
    board->end = first + count;
    for (int i = 0; i < CPU_COUNT(&cores); i++)
        start_worker(check, board, &board->workers[i]);
    int status;
    for (pid_t pid; (pid = wait(&status)) > 0;) {
        struct worker *worker = board->workers;
        while (worker->pid != pid)
            worker++;
        if (!status)
            continue;
        if (!swl_array_reserve(&failed, failed.count + 1))
            abort();
        failed.items[failed.count++] = worker->seed;
        start_worker(check, board, worker);
    }
    swl_array_sort(&failed, by_value);
    printf("%zu of %u programs agree with the model%s", count - failed.count, count,
           failed.count ? ". These do not:" : "");
    for (size_t i = 0; i < failed.count; i++)
        printf(" %u", failed.items[i]);
    putchar('\n');
    free(failed.items);
    munmap(board, sizeof *board);
    return (unsigned)failed.count;
}
