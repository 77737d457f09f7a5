/* Interrupts traced calls at every instruction, and unwinds from each to the function that made
 * them. Where there is no trap flag, a fast timer picks the instructions. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unwind.h>

#include "work.h"

static volatile sig_atomic_t watching, interruptions, lost;
static void *landmark;

static _Unwind_Reason_Code look(struct _Unwind_Context *context, void *found)
{
    if ((void *)_Unwind_GetIP(context) != landmark)
        return _URC_NO_REASON;
    *(int *)found = 1;
    return _URC_NORMAL_STOP;
}

static void on_signal(int number)
{
    (void)number;
    int found = 0;
    if (!watching)
        return;
    _Unwind_Backtrace(look, &found);
    interruptions++;
    lost += !found;
}

#ifdef __x86_64__
enum { ENOUGH = 1 };

__attribute__((naked)) static void toggle(void)
{
    __asm__("pushf; xorl $0x100, (%rsp); popf; ret");
}
#else
enum { ENOUGH = 3000 };

static void toggle(void)
{
    static struct itimerval timer;
    timer.it_value.tv_usec = timer.it_interval.tv_usec = timer.it_value.tv_usec ? 0 : 300;
    setitimer(ITIMER_REAL, &timer, NULL);
}
#endif

/* A first call takes the general path and a later one the inline path; relay_step makes a tail
 * call. */
__attribute__((noinline)) static void make_calls(void)
{
    landmark = __builtin_return_address(0);
    watching = 1;
    for (int round = 0; round < 12 || interruptions < ENOUGH; round++)
        relay_step(work_step(round));
    watching = 0;
}

int main(void)
{
    work_other(0);
    signal(SIGTRAP, on_signal);
    signal(SIGALRM, on_signal);
    toggle();
    make_calls();
    toggle();
    printf("%d %d\n", interruptions, lost);
    return 0;
}
