#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

int jump_through(int (*)(int), int), jump_after(int);
static jmp_buf target;
static sigjmp_buf timeout;

static int bail(int x)
{
    longjmp(target, x);
}
static int deeper(int x)
{
    return jump_through(bail, x) + 1000;
}
static void on_alarm(int sig)
{
    siglongjmp(timeout, sig);
}

/* Abandons two inner calls, then returns normally through the outer one. */
static int middle(int x)
{
    if (setjmp(target))
        return 7;
    return jump_through(deeper, x);
}

int main(void)
{
    static int landed, ends[2];
    void *block;
    char byte;

    if (setjmp(target))
        landed++;
    if (landed < 3000)
        jump_through(bail, 1);
    printf("landed: %d\n", landed);
    printf("outer call returned: %d\n", jump_through(middle, 1));
    printf("after jumps: %d\n", jump_after(4));

    if (pipe(ends))
        return 1;
    signal(SIGALRM, on_alarm);
    if (!sigsetjmp(timeout, 1)) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 30000}, NULL);
        return read(ends[0], &byte, 1) + 50;
    }
    printf("after timeout: %d %d\n", jump_after(5), posix_memalign(&block, 64, 64));
    return 0;
}
