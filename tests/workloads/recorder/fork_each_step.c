/* The trap flag raises SIGTRAP after each instruction of a site's first two calls. The handler
 * forks, and the child returns from it and finishes the call. Prints the parent's pid. */
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { TRAP_FLAG = 0x100, CLOSE_STEPS = 150, LATER_STRIDE = 8 };
static volatile sig_atomic_t in_child, has_returned, steps;

static void on_trap(int signal, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    /* No asynchronous signal could have come here. */
    if (info->si_signo == signal && sigismember(&context->uc_sigmask, SIGALRM))
        return;
    if (!has_returned && ++steps > CLOSE_STEPS && steps % LATER_STRIDE)
        return;
    int status = 0;
    if (!has_returned && _Fork() == 0)
        in_child = true;
    if (in_child || has_returned)
        context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    else if (wait(&status) < 0 || status)
        abort();
}

static __attribute__((noinline)) void step_through_call(void)
{
    has_returned = false;
    steps = 0;
    __asm__ volatile("pushf; orl %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "memory", "cc");
    sched_yield();
    has_returned = true;
    if (in_child)
        _exit(0);
}

int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    step_through_call();
    step_through_call();
    printf("%d\n", getpid());
    return 0;
}
