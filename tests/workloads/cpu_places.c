/* cpu_places WAY: computes in known places, and prints "NAME NANOSECONDS" for each, by its own
 * thread's CPU clock. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "cprof.h"

enum { MS = 1000000 };

static long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Each has a loop of its own, and returns what it took. */
#define PLACE(name)                                                                                \
    static __attribute__((noipa, unused)) long name(long ms)                                       \
    {                                                                                              \
        long start = cpu_ns();                                                                     \
        while (cpu_ns() - start < ms * MS)                                                         \
            for (volatile int turn = 0; turn < 200000; turn++) {                                   \
            }                                                                                      \
        return cpu_ns() - start;                                                                   \
    }
#ifdef __clang__
#define noipa optnone, noinline
#endif
PLACE(first)
PLACE(second)
PLACE(third)

static long taken[3];

static void print_taken(void)
{
    printf("first %ld\nsecond %ld\nthird %ld\n", taken[0], taken[1], taken[2]);
    fflush(stdout);
}

static void *posix_thread(void *argument)
{
    taken[1] = second(60);
    return argument;
}

static int c11_thread(void *argument)
{
    taken[2] = third(60);
    return argument ? 0 : 7;
}

static void threads(void)
{
    pthread_t posix;
    pthread_attr_t least;
    thrd_t c11;
    int result = 0;
    pthread_attr_init(&least);
    pthread_attr_setstacksize(&least, PTHREAD_STACK_MIN);
    if (pthread_create(&posix, &least, posix_thread, NULL) || thrd_create(&c11, c11_thread, NULL) ||
        pthread_join(posix, NULL) || thrd_join(c11, &result) || result != 7)
        abort();
}

static void on_coroutine(void)
{
    taken[0] = first(60);
}

/* Less than any signal frame lies between the top of its stack and a guard page. */
static void coroutine(void)
{
    static ucontext_t caller, callee;
    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_READ | PROT_WRITE);
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = pages + page, .ss_size = 512};
    callee.uc_link = &caller;
    makecontext(&callee, on_coroutine, 0);
    swapcontext(&caller, &callee);
}

static void ignore(int number)
{
    (void)number;
}

static void own_profiler(void)
{
    signal(SIGPROF, ignore);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    taken[0] = first(60);
}

static void notify(union sigval value)
{
    (void)value;
}

static void thread_of_libc(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notify};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) || setgid(getgid()))
        abort();
    taken[0] = first(60);
}

static void paused(void)
{
    taken[0] = first(60);
    cprof_pause();
    second(100);
    cprof_resume();
    taken[2] = third(60);
}

/* Its path through the two is new each time. */
static long branch(unsigned long path, int depth);

static __attribute__((noipa)) long other_branch(unsigned long path, int depth)
{
    return branch(path, depth) + 1;
}

static __attribute__((noipa)) long branch(unsigned long path, int depth)
{
    if (!depth)
        return first(2);
    return (path >> depth % 31 & 1 ? branch(path, depth - 1) : other_branch(path, depth - 1)) + 1;
}

static void many_stacks(void)
{
    for (int i = 0; i < 100; i++)
        taken[0] += branch((unsigned long)random(), 200);
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    if (!strcmp(way, "shares")) {
        taken[0] = first(300), taken[1] = second(150), taken[2] = third(50);
    } else if (!strcmp(way, "twice")) {
        taken[0] = first(40);
        print_taken();
        taken[1] = second(250);
    } else if (!strcmp(way, "family")) {
        taken[0] = first(60);
        if (fork())
            return wait(NULL) < 0;
        taken[1] = second(60);
        print_taken();
        execl(argv[0], argv[0], "third", NULL);
    } else if (!strcmp(way, "third") || !strcmp(way, "killed")) {
        taken[2] = third(*way == 'k' ? 150 : 60);
    }
    const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"threads", threads},    {"coroutine", coroutine},   {"paused", paused},
                {"stacks", many_stacks}, {"profiler", own_profiler}, {"libc", thread_of_libc}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (!strcmp(way, ways[i].name))
            ways[i].run();
    print_taken();
    if (!strcmp(way, "killed")) {
        char line[128] = "";
        FILE *file = fopen("/proc/thread-self/schedstat", "r");
        printf("runnable %s", file && fgets(line, sizeof line, file) ? strchr(line, ' ') : "");
        fflush(stdout);
        raise(SIGKILL);
    }
    return 0;
}
