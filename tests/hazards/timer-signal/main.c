#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "tests/hazards/hazard.h"
#include "tests/hazards/spin.h"
#include "tests/workloads/forbid.h"

enum { SIGNAL = 33, SPIN_MS = 15, MASK_BYTES = 8 };

struct action {
    void *handler;
    unsigned long flags;
    void *restorer;
    uint64_t mask;
};

static volatile int received, is_done;

static void count(int number)
{
    received += number == SIGNAL;
}

static void reset_all(void)
{
    for (int number = 1; number <= 64; number++)
        syscall(SYS_rt_sigaction, number, &(struct action){SIG_DFL, 0, NULL, 0}, NULL, MASK_BYTES);
    spin_ms(SPIN_MS);
    struct action found;
    syscall(SYS_rt_sigaction, SIGNAL, NULL, &found, MASK_BYTES);
    printf("action %p %#lx\n", found.handler, found.flags);
    fflush(stdout);
    kill(getpid(), SIGNAL);
}

static void handle_it(void)
{
    struct action action;
    signal(SIGUSR1, count);
    syscall(SYS_rt_sigaction, SIGUSR1, NULL, &action, MASK_BYTES);
    syscall(SYS_rt_sigaction, SIGNAL, &action, NULL, MASK_BYTES);
    spin_ms(SPIN_MS);
    kill(getpid(), SIGNAL);
    printf("received %d\n", received);
}

static void print_pending(void)
{
    spin_ms(SPIN_MS);
    uint64_t pending;
    syscall(SYS_rt_sigpending, &pending, MASK_BYTES);
    sigset_t none;
    sigemptyset(&none);
    printf("pending %#lx, wait %d\n", (unsigned long)pending,
           ppoll(NULL, 0, &(struct timespec){0, 1000000}, &none));
    fflush(stdout);
}

static void block_all_and_exec(void)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){UINT64_MAX}, NULL, MASK_BYTES);
    print_pending();
    in_child("its child", print_pending);
    execl("/proc/self/exe", "app", "pending", NULL);
}

static void *spin_until_done(void *argument)
{
    while (!is_done)
        spin_turns(1000);
    return argument;
}

static void change_ids_among_busy_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, spin_until_done, NULL);
    int failures = 0;
    for (int i = 0; i < 10; i++) {
        failures += setgid(getgid()) != 0;
        spin_ms(2);
    }
    is_done = 1;
    pthread_join(thread, NULL);
    printf("failures %d\n", failures);
}

/* The count is the user's, so it is exact only where there is none to spare. */
static void allow_no_signals(void)
{
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0});
    print_pending();
    in_child("its child", print_pending);
}

static int forbidden;

static void forbid_a_call(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, spin_until_done, NULL);
    forbid(forbidden, true);
    spin_ms(SPIN_MS);
    is_done = 1;
    in_thread(spin_until_done);
    execl("/proc/self/exe", "app", "pending", NULL);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        print_pending();
        return 0;
    }
    in_child("reset", reset_all);
    in_child("handled", handle_it);
    in_child("blocked", block_all_and_exec);
    in_child("ids", change_ids_among_busy_threads);
    in_child("limit", allow_no_signals);
    const int calls[] = {SYS_rt_sigreturn, SYS_timer_create, SYS_timer_delete, SYS_getrusage,
                         SYS_sigaltstack};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        forbidden = calls[i];
        in_child("filter", forbid_a_call);
    }
    mark();
    return 0;
}
