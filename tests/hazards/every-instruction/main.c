/* The trap flag raises SIGTRAP after each instruction. Round n interferes at the nth. */
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

#include "tests/hazards/hazard.h"

enum { ROUNDS = 250, TRAP_FLAG = 0x100 };
static volatile sig_atomic_t countdown, jump, returned, reached_the_end;
static sigjmp_buf landing;

static void on_trap(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    if (countdown-- > 0 && !returned)
        return;
    reached_the_end = returned;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    if (jump)
        siglongjmp(landing, 1);
    mark();
}

static void call_catalog(void)
{
    fsync(-1);
}

static void call_library(void)
{
    if (hazard_side_step(1) != 2)
        abort();
}

static void step_through(void (*call)(void), int instructions)
{
    countdown = instructions;
    returned = false;
    if (sigsetjmp(landing, 1)) {
        mark();
        return;
    }
    __asm__ volatile("pushf; orl %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "memory", "cc");
    call();
    returned = true;
}

/* Makes ROUNDS marks, however long the call is. */
static void sweep(void (*call)(void))
{
    reached_the_end = false;
    for (int round = 0; round < ROUNDS; round++) {
        if (reached_the_end)
            mark();
        else
            step_through(call, round);
    }
}

int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    for (jump = 0; jump < 2; jump++) {
        sweep(call_catalog);
        sweep(call_library);
    }
    puts("done");
    return 0;
}
