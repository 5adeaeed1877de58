/*
 * The job stays in the runner's process group, so the terminal and a launcher's SIGKILL treat it as
 * if no runner were there. A signal may then have been sent to both, or to the runner alone, and
 * nothing in the signal tells which. So a third process, the relay, stands in the group with its
 * signals blocked. The runner reports each signal to it, and it passes on those that it did not get
 * itself. That works also while the runner is stuck in a write.
 */
#include "runner/job.h"

#include "base/array.h"
#include "base/host_clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CANNOT_RUN 126
#define NOT_FOUND 127

/* How long a sender may take to get from one process of the group to the next. */
#define GRACE_NS 50000000

static const int relayed[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };
static const int survived[] = { SIGCHLD, SIGPIPE, SIGXFSZ };

static sigset_t caught, inherited_mask, inherited_ignored;
static volatile sig_atomic_t signalled, child_changed, reports = -1;
static volatile sig_atomic_t kept_signals[NSIG];
static pid_t job, relay;

static void note_signal(int number)
{
    int before = errno;
    signalled = true;
    if (reports >= 0)
        (void)!write(reports, &number, sizeof number);
    errno = before;
}

static void survive_signal(int number)
{
    if (number == SIGCHLD)
        child_changed = true;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

static void catch_signal(int number, void (*handler)(int))
{
    if (is_ignored(number))
        sigaddset(&inherited_ignored, number);
    sigaddset(&caught, number);
    sigaction(number, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART }, NULL);
}

void runner_job_catch_signals(bool has_job)
{
    for (size_t i = 0; i < SWL_COUNT(survived); i++)
        catch_signal(survived[i], survive_signal);
    for (size_t i = 0; i < SWL_COUNT(relayed); i++) {
        int number = relayed[i];
        bool finishes = number == SIGINT || number == SIGTERM ||
                        (number == SIGHUP && !is_ignored(SIGHUP)); /* not under nohup */
        if (has_job || finishes)
            catch_signal(number, note_signal);
    }
    /* With a job they wait until it exists. */
    sigprocmask(has_job ? SIG_BLOCK : SIG_UNBLOCK, &caught, &inherited_mask);
}

static void keep_signal(int number)
{
    kept_signals[number] = true;
}

void runner_job_keep_signal(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    bool waits_for_job = sigismember(&caught, number);
    catch_signal(number, keep_signal);
    if (!waits_for_job)
        sigprocmask(SIG_UNBLOCK, &one, NULL);
}

bool runner_job_got_signal(int number)
{
    return __atomic_exchange_n(&kept_signals[number], false, __ATOMIC_RELAXED);
}

bool runner_job_signalled(void)
{
    return __atomic_exchange_n(&signalled, false, __ATOMIC_RELAXED);
}

/* Under the runner's name, `pkill` would hit both, and the job would get nothing. */
static void rename_relay(char **argv)
{
    while (argv[1])
        argv++;
    char *name = program_invocation_name;
    size_t bytes = (size_t)(strchr(*argv, 0) - name);
    strncpy(name, "swl-relay", bytes);
    prctl(PR_SET_NAME, "swl-relay");
}

static bool take_pending(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    return sigtimedwait(&one, NULL, &(struct timespec){ 0 }) == number;
}

/* The regions' locks must end with the runner. closefrom() would need glibc 2.34. */
static void close_all_but_input(void)
{
    DIR *open_ones = opendir("/proc/self/fd");
    for (struct dirent *entry; open_ones && (entry = readdir(open_ones));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd != STDIN_FILENO && fd != dirfd(open_ones))
            close(fd);
    }
    if (open_ones)
        closedir(open_ones);
}

/* Reads the job's process id, then signal numbers, until the runner is gone. */
static _Noreturn void run_relay(int from_runner, char **argv)
{
    int64_t shared_until_ns[NSIG] = { 0 };
    int number;
    rename_relay(argv);
    dup2(from_runner, STDIN_FILENO);
    close_all_but_input();
    if (read(STDIN_FILENO, &job, sizeof job) != sizeof job)
        _exit(0);
    while (read(STDIN_FILENO, &number, sizeof number) == sizeof number) {
        struct swl_host_time reported = swl_host_now();
        nanosleep(&(struct timespec){ .tv_nsec = GRACE_NS }, NULL);
        if (take_pending(number))
            shared_until_ns[number] = swl_host_now().ns + GRACE_NS;
        if (reported.ns >= shared_until_ns[number] || getpgid(job) != getpgrp())
            kill(job, number);
    }
    _exit(0);
}

/* Each start_ function returns 0 or an errno. */
static int start_relay(char **argv)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return errno;
    relay = fork();
    if (!relay) {
        close(ends[1]);
        run_relay(ends[0], argv);
    }
    int cause = relay < 0 ? errno : 0;
    close(ends[0]);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    reports = ends[1];
    return cause;
}

static _Noreturn void become_job(char **argv, bool output_to_stderr, int to_runner)
{
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&caught, number))
            signal(number, sigismember(&inherited_ignored, number) ? SIG_IGN : SIG_DFL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    if (output_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    execvp(argv[0], argv);
    (void)!write(to_runner, &errno, sizeof errno);
    _exit(CANNOT_RUN);
}

static int start_job(char **argv, bool output_to_stderr)
{
    int ends[2], cause = 0;
    if (pipe2(ends, O_CLOEXEC))
        return errno;
    job = fork();
    if (!job)
        become_job(argv, output_to_stderr, ends[1]);
    if (job < 0)
        cause = errno;
    close(ends[1]);
    /* An exec that succeeds closes the pipe and leaves nothing to read. */
    if (job > 0 && read(ends[0], &cause, sizeof cause) > 0)
        waitpid(job, NULL, 0);
    close(ends[0]);
    return cause;
}

static void end_relay(void)
{
    if (relay > 0 && !kill(relay, SIGKILL))
        waitpid(relay, NULL, 0);
    relay = 0;
}

int runner_job_start(char **argv, bool output_to_stderr, struct swl_error *error)
{
    int cause = start_relay(argv);
    if (!cause)
        cause = start_job(argv, output_to_stderr);
    if (!cause)
        (void)!write(reports, &job, sizeof job);
    else
        end_relay();
    sigprocmask(SIG_UNBLOCK, &caught, NULL);
    if (!cause)
        return -1;
    swl_error_set(error, SWL_ERROR_SYSTEM, "cannot run '%s': %s; check its %s", argv[0],
                  strerror(cause), cause == ENOENT ? "name and PATH" : "permissions and format");
    return cause == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

int runner_job_status(bool wait)
{
    siginfo_t end = { 0 };
    if (!wait && !__atomic_exchange_n(&child_changed, false, __ATOMIC_RELAXED))
        return -1;
    /* The job stays unreaped while the relay lives, so that its id cannot become another's. */
    if (waitid(P_PID, (id_t)job, &end, WEXITED | WNOWAIT | (wait ? 0 : WNOHANG)) || !end.si_pid)
        return -1;
    end_relay();
    waitpid(job, NULL, 0);
    return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}

void runner_job_rest(int64_t ns)
{
    if (ns > 0 && !signalled && !child_changed)
        nanosleep(&(struct timespec){ ns / 1000000000, ns % 1000000000 }, NULL);
}
