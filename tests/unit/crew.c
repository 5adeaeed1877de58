/* Chores on more threads than the machine has cores. */
#include "base/crew.h"

#include <criterion/criterion.h>
#include <unistd.h>

#define CHORES 300
#define FAILURE (-7)

static struct numbered {
    struct swl_chore chore;
    int number, status;
    bool ran;
} chores[CHORES];
static int order[CHORES], failing;
static _Atomic int finished, running, most_running;

static void run(struct swl_chore *chore)
{
    struct numbered *own = (struct numbered *)chore;
    int now = ++running;
    if (now > most_running)
        most_running = now;
    usleep((useconds_t)(own->number * 7919 % 300));
    own->ran = true;
    running--;
}

static int finish(struct swl_chore *chore, int status)
{
    struct numbered *own = (struct numbered *)chore;
    own->status = status;
    order[finished] = own->ran || status ? own->number : -1;
    finished++;
    return own->number == failing ? FAILURE : 0;
}

static int do_all(size_t cores)
{
    struct swl_crew crew;
    swl_crew_start(&crew, cores);
    for (int i = 0; i < CHORES; i++) {
        chores[i] = (struct numbered){ { run, .finish = finish }, .number = i };
        swl_crew_add(&crew, &chores[i].chore);
        cr_assert_lt(i + 1 - finished, 2 * (int)cores);
    }
    int status = swl_crew_stop(&crew);
    cr_assert_eq(finished, CHORES);
    for (int i = 0; i < CHORES; i++)
        cr_assert_eq(order[i], i);
    return status;
}

Test(crew, chores_run_side_by_side_and_finish_in_order)
{
    failing = -1;
    cr_assert_eq(do_all(8), 0);
    cr_assert(most_running > 1 && most_running <= 8);
}

Test(crew, a_failure_spares_later_chores_their_run_but_not_their_finish)
{
    failing = 100;
    cr_assert_eq(do_all(4), FAILURE);
    for (int i = 0; i < CHORES; i++)
        cr_assert_eq(chores[i].status, i > failing ? FAILURE : 0);
    cr_assert(!chores[CHORES - 1].ran);
}

static pthread_barrier_t both;

static void meet(struct swl_chore *chore)
{
    (void)chore;
    pthread_barrier_wait(&both);
}

/* Neither chore can end until the other has begun. */
Test(crew, a_helper_that_has_rested_is_woken_for_more, .timeout = 60)
{
    struct swl_crew crew;
    struct swl_chore two[] = { { .run = meet }, { .run = meet } };
    pthread_barrier_init(&both, NULL, 2);
    swl_crew_start(&crew, 2);
    for (int round = 0; round < 20; round++) {
        swl_crew_add(&crew, &two[0]);
        swl_crew_add(&crew, &two[1]);
        cr_assert_eq(swl_crew_wait(&crew), 0);
    }
    cr_assert_eq(swl_crew_stop(&crew), 0);
}
