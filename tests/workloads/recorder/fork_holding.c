/* A signal handler forks while a lock is taken, waited on or let go. Each child stays in the
 * handler until the parent has printed its pid and read a line, and then goes on as the parent did.
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "cases.h"

enum { WARM_CALLS = 100 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile sig_atomic_t in_child, has_forked, is_stepping;
static int barrier[2];

static void fork_and_wait(int signal)
{
    char byte;
    (void)signal;
    has_forked = true;
    if (_Fork())
        return;
    in_child = true;
    close(barrier[1]);
    MUST(read(barrier[0], &byte, 1) == 0);
}

static void let_children_go(void)
{
    if (in_child)
        _exit(0);
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
    close(barrier[1]);
    for (int status; wait(&status) > 0;)
        MUST(status == 0);
}

static void in_a_wait(void)
{
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    MUST(!pipe(barrier));
    signal(SIGALRM, fork_and_wait);
    pthread_mutex_lock(&lock);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 10000}, NULL);
    while (!has_forked) {
        struct timeval now, until;
        gettimeofday(&now, NULL);
        timeradd(&now, &(struct timeval){.tv_usec = 50000}, &until);
        pthread_cond_timedwait(&never, &lock,
                               &(struct timespec){until.tv_sec, until.tv_usec * 1000});
    }
    usleep(10000);
    pthread_mutex_unlock(&lock);
    let_children_go();
}

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100, WRAPPER_BYTES = 160 };
static greg_t first_position;

static void on_trap(int signal, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    (void)info;
    greg_t position = context->uc_mcontext.gregs[REG_RSP];
    first_position = first_position ?: position;
    /* Deeper down are thousands of steps, to record calls that are as slow as these. */
    if (is_stepping && first_position - position < WRAPPER_BYTES)
        fork_and_wait(signal);
    if (in_child || !is_stepping)
        context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void at_each_step(void)
{
    MUST(!pipe(barrier));
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    for (volatile int i = 0; i <= WARM_CALLS; i++) {
        is_stepping = i == WARM_CALLS;
        __asm__ volatile("pushf; orl %0, (%%rsp); popf"
                         :
                         : "r"(is_stepping * TRAP_FLAG)
                         : "memory");
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
        is_stepping = false;
    }
    let_children_go();
}
#endif

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {
        {"in_a_wait", in_a_wait},
#ifdef __x86_64__
        {"at_each_step", at_each_step},
#endif
        {0},
    };
    return run_case(cases, argc, argv);
}
