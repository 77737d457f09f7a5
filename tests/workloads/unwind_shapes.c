/* Busy code of many shapes, for a timer to interrupt. Usage: unwind_shapes ROUNDS */
#include <alloca.h>
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME static __attribute__((noinline))

static volatile double sink;

FRAME int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

FRAME void library_work(char *room, size_t size)
{
    static char words[32][16];
    struct timespec now;
    regex_t pattern;
    for (int i = 0; i < 32; i++) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        snprintf(words[i], sizeof *words, "%g", sin((double)now.tv_nsec));
        sink += strtod(words[i], NULL);
        memset(room, i, size);
    }
    qsort(words, 32, sizeof *words, compare);
    if (!regcomp(&pattern, "[0-9]+(e|x)*", REG_EXTENDED))
        regfree(&pattern);
}

/* Both a size and an alignment that are not the usual take a DWARF expression under gcc. */
FRAME void realigned(size_t size, int a, int b, int c, int d, int e, int f, int g, int on_stack)
{
    _Alignas(128) char aligned[256];
    library_work(aligned, sizeof aligned);
    library_work(alloca(size), size);
    sink += a + b + c + d + e + f + g + on_stack;
}

FRAME void large(int depth)
{
    char room[70000];
    if (depth)
        large(depth - 1);
    else
        realigned(100 + (size_t)rand() % 100, rand(), rand(), rand(), rand(), rand(), rand(),
                  rand(), rand());
    library_work(room, 100);
}

static void handler(int number)
{
    large(number == SIGUSR1);
}

static void *work(void *rounds)
{
    static char signal_stack[1 << 19];
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &timer, NULL);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    for (long i = 0; i < (long)rounds; i++) {
        large(2);
        raise(i % 2 ? SIGUSR1 : SIGUSR2);
    }
    pthread_sigmask(SIG_BLOCK, &timer, NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    void *rounds = (void *)atol(argv[argc - 1]);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    work(rounds);
    return pthread_create(&thread, NULL, work, rounds) || pthread_join(thread, NULL);
}
