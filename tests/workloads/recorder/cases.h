/* A workload made of named cases: `app NAME` runs one. */
#ifndef CPROF_TESTS_WORKLOADS_RECORDER_CASES_H
#define CPROF_TESTS_WORKLOADS_RECORDER_CASES_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MUST(condition)                                                                            \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s: %m\n", __LINE__, #condition), abort()))

struct named_case {
    const char *name;
    void (*run)(void);
};

static inline long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int run_case(const struct named_case *cases, int argc, char **argv)
{
    for (; argc > 1 && cases->name; cases++)
        if (!strcmp(cases->name, argv[1])) {
            cases->run();
            return 0;
        }
    return 2;
}

#endif
