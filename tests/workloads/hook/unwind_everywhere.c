/* Interrupts traced calls at every instruction, and unwinds from each to the function that made
 * them. Where there is no trap flag, a fast timer picks the instructions. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>
#include <unwind.h>

#include "work.h"

static volatile sig_atomic_t watching, interruptions, lost;
static void *landmark;
static struct dl_find_object cprof;

static _Unwind_Reason_Code look(struct _Unwind_Context *context, void *found)
{
    if ((void *)_Unwind_GetIP(context) != landmark)
        return _URC_NO_REASON;
    *(int *)found = 1;
    return _URC_NORMAL_STOP;
}

#ifdef __x86_64__
#define PROGRAM_COUNTER gregs[REG_RIP]
enum { ENOUGH = 1 };

__attribute__((naked)) static void toggle(void)
{
    __asm__("pushf; xorl $0x100, (%rsp); popf; ret");
}

static void set_timer(void)
{
}
#else
#define PROGRAM_COUNTER pc
enum { ENOUGH = 2500 };

static void toggle(void)
{
    raise(SIGALRM);
}

/* Set anew each time, so that a slow handler cannot starve the calls. */
static void set_timer(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50 + interruptions % 50}, NULL);
}
#endif

/* Other code is not ours to judge: some linkers give a PLT no unwind rules. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    int found = 0;
    char *code = (char *)((ucontext_t *)context)->uc_mcontext.PROGRAM_COUNTER;
    if (watching && code >= (char *)cprof.dlfo_map_start && code < (char *)cprof.dlfo_map_end) {
        _Unwind_Backtrace(look, &found);
#ifdef TRACED_CALL
        access("/", F_OK);
#endif
        interruptions++;
        lost += !found;
    }
    set_timer();
}

/* relay_step makes a tail call. */
__attribute__((noinline)) static void make_calls(int rounds, int watched)
{
    landmark = __builtin_return_address(0);
    watching = watched;
    for (int round = 0; round < rounds || interruptions < ENOUGH; round++)
        relay_step(work_step(round));
    watching = 0;
}

int main(void)
{
    work_other(0);
    if (_dl_find_object(dlsym(RTLD_DEFAULT, "cprof_connect"), &cprof))
        return 1;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    /* A site's first call takes the general path, and its 256th changes its stub. */
    toggle();
    make_calls(10, 1);
    toggle();
    make_calls(240, 0);
    toggle();
    make_calls(10, 1);
    toggle();
    signal(SIGALRM, SIG_IGN);
    printf("%d %d\n", interruptions, lost);
    return 0;
}
