#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

int coro_through(void (*)(int), int);
static ucontext_t home, task[4];
static char stacks[4][1 << 16] __attribute__((aligned(16)));

static void yield(int id)
{
    swapcontext(&task[id], &home);
}
static void resume(int id)
{
    swapcontext(&home, &task[id]);
}

/* Each task has its own call site, so a swapped return address shows in the output. */
static void red(void)
{
    printf("red got %d\n", coro_through(yield, 0));
}
static void green(void)
{
    printf("green got %d\n", coro_through(yield, 1));
}
static void blue(void)
{
    printf("blue got %d\n", coro_through(yield, 2));
}
static void grey(void)
{
    printf("grey got %d\n", coro_through(yield, 3));
}

static void *adopt(void *arg)
{
    resume(3);
    return arg;
}

int main(void)
{
    static void (*const bodies[])(void) = {red, green, blue, grey};
    static int i;
    pthread_t t;
    for (i = 0; i < 4; i++) {
        getcontext(&task[i]);
        task[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        task[i].uc_link = &home;
        makecontext(&task[i], bodies[i], 0);
        resume(i);
    }
    resume(1);
    resume(0);
    pthread_create(&t, NULL, adopt, NULL);
    pthread_join(t, NULL);
    resume(2);
    puts("all finished");
    return 0;
}
