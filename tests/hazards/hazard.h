/* What the hazard cases share. Link libstep.so to use it. */
#ifndef TESTS_HAZARDS_HAZARD_H
#define TESTS_HAZARDS_HAZARD_H

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Library functions outside the catalog. Each returns x + 1. */
int hazard_step(int x);
int hazard_side_step(int x);

#ifdef __cplusplus
}
#endif

/* Makes one call to hazard_step and one to fdatasync, for the case to count: one for each way
 * into the tracer. Async-signal-safe. Preserves errno. */
static inline void mark(void)
{
    int saved = errno;
    if (hazard_step(1) != 2 || fdatasync(-1) != -1 || errno != EBADF)
        abort();
    errno = saved;
}

static inline void *mark_routine(void *argument)
{
    mark();
    return argument;
}

/* Runs a routine on a new thread, to its end. */
static inline void in_thread(void *(*routine)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, NULL) || pthread_join(thread, NULL))
        abort();
}

/* Waits for a child and prints how it ended. */
static inline void print_end(const char *name, pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    printf("%s: status %#x\n", name, status);
    fflush(stdout);
}

/* Runs a body in a forked child, and prints how that ended. */
static inline void in_child(const char *name, void (*body)(void))
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        body();
        exit(0);
    }
    print_end(name, child);
}

#endif
