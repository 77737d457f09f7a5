/* Looks up libinterrupts.c's function. Prints how many calls its signal handler made. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile int calls;

static void handle(int number)
{
    (void)number;
    calls += !access("/", F_OK);
}

int main(void)
{
    signal(SIGUSR1, handle);
    int (*function)(void) = dlsym(RTLD_DEFAULT, "interrupting");
    printf("%d\n", calls);
    return function();
}
