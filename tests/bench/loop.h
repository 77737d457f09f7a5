/* The frame of the per-call workloads: PROGRAM CASE CALLS [THREADS] prints "ns=" a call.
 * With "turns" for CALLS, each line of input is a number of calls, and is answered by their time.
 */
#ifndef TESTS_BENCH_LOOP_H
#define TESTS_BENCH_LOOP_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCHES = 9, MAX_THREADS = 1000 };

struct loop_case {
    const char *name;
    void (*run)(long calls);
};

struct loop_job {
    void (*run)(long calls);
    long calls;
    pthread_barrier_t start;
};

static inline double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

/* The counter that cprof reads. */
static inline uint64_t read_counter(void)
{
#ifdef __aarch64__
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return __builtin_ia32_rdtsc();
#endif
}

static inline int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the values. */
static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

struct loop_thread {
    pthread_t id;
    struct loop_job *job;
    double ns;
};

/* The median batch leaves out first calls and moments without a processor. */
static inline void *loop_time_batches(void *argument)
{
    struct loop_thread *self = argument;
    long calls = self->job->calls / BATCHES;
    double batches[BATCHES];
    pthread_barrier_wait(&self->job->start);
    for (int i = 0; i < BATCHES; i++) {
        double start = now_ns();
        self->job->run(calls);
        batches[i] = (now_ns() - start) / calls;
    }
    self->ns = median(batches, BATCHES);
    return NULL;
}

static inline double loop_measure(struct loop_job *job, int count)
{
    static struct loop_thread threads[MAX_THREADS];
    double sum = 0;
    pthread_barrier_init(&job->start, NULL, count);
    for (int i = 0; i < count; i++) {
        threads[i].job = job;
        if (i > 0 && pthread_create(&threads[i].id, NULL, loop_time_batches, &threads[i]))
            abort();
    }
    loop_time_batches(&threads[0]);
    for (int i = 0; i < count; i++) {
        if (i > 0)
            pthread_join(threads[i].id, NULL);
        sum += threads[i].ns;
    }
    return sum / count;
}

/* By the thread's own clock, which leaves out moments without a processor. */
static inline int loop_take_turns(const struct loop_case *chosen)
{
    for (char line[32]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        struct timespec start, end;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
        chosen->run(atol(line));
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
        printf("%ld\n", (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
    }
    return 0;
}

/* cases ends with an empty entry. */
static inline int loop_main(const struct loop_case *cases, int argc, char **argv)
{
    int threads = argc > 3 ? atoi(argv[3]) : 1;
    for (; argc > 2 && threads > 0 && threads <= MAX_THREADS && cases->name; cases++) {
        if (strcmp(cases->name, argv[1]) == 0) {
            if (strcmp(argv[2], "turns") == 0)
                return loop_take_turns(cases);
            struct loop_job job = {.run = cases->run, .calls = atol(argv[2])};
            printf("ns=%.3f\n", loop_measure(&job, threads));
            return 0;
        }
    }
    fprintf(stderr, "usage: %s CASE CALLS [THREADS]\n", argv[0]);
    return 2;
}

#endif
