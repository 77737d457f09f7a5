/* Scopes whose times are easy to add up wrongly. */
#include <cprof.h>
#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

#include "tests/workloads/recorder/cases.h"

#define APART __attribute__((noinline))

static void spin(long long ns)
{
    for (long long end = now_ns() + ns; now_ns() < end;) {
    }
}

static APART void descend(int depth, long long ns)
{
    CPROF_SCOPE("descend");
    if (ns)
        spin(ns);
    if (depth > 1)
        descend(depth - 1, ns);
}

/* The deepest of ten levels takes 1 ms, and the outermost 10. */
static void levels(void)
{
    descend(10, 1000000);
}

static void killed_inside(void)
{
    CPROF_SCOPE("descend");
    levels();
    raise(SIGKILL);
}

static void hot_levels(void)
{
    long long start = now_ns();
    for (int i = 0; i < 100000; i++)
        descend(12, 0);
    printf("%lld\n", now_ns() - start);
}

static APART void step(long long ns)
{
    CPROF_SCOPE("step");
    if (ns)
        spin(ns);
}

/* Every 5,000th call takes 1 ms. */
static void long_tail(void)
{
    long first = strtol(getenv("FIRST"), NULL, 10);
    for (int i = 0; i < 200000; i++)
        step(i % 5000 == first ? 1000000 : 0);
}

static void after_filling(void)
{
    char name[16];
    for (int i = 0; i < 10; i++)
        step(20000);
    for (int i = 0; i < 30000; i++) {
        snprintf(name, sizeof name, "filler%d", i);
        CPROF_SCOPE(name);
    }
    for (int i = 0; i < 990; i++)
        step(20000);
}

static void one_name_twice(void)
{
    int (*push)(const char *) = dlsym(RTLD_DEFAULT, "roctxRangePushA");
    int (*pop)(void) = dlsym(RTLD_DEFAULT, "roctxRangePop");
    long long start = now_ns();
    push("step");
    step(50000000);
    pop();
    printf("%lld\n", now_ns() - start);
}

static void range_around_sleep(void)
{
    uint64_t (*start)(const char *) = dlsym(RTLD_DEFAULT, "roctxRangeStartA");
    void (*stop)(uint64_t) = dlsym(RTLD_DEFAULT, "roctxRangeStop");
    uint64_t range = start("nap");
    usleep(200000);
    stop(range);
}

static void computes(void)
{
    step(100000000);
}

static void computes_then_reads(void)
{
    enum { COMPUTED_NS = 200000000 };
    spin(COMPUTED_NS);
    dprintf(STDOUT_FILENO, "%d\n", COMPUTED_NS);
    MUST(read(STDIN_FILENO, (char[1]){0}, 1) == 0);
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {{"levels", levels},
                                              {"killed_inside", killed_inside},
                                              {"hot_levels", hot_levels},
                                              {"long_tail", long_tail},
                                              {"after_filling", after_filling},
                                              {"one_name_twice", one_name_twice},
                                              {"range_around_sleep", range_around_sleep},
                                              {"computes", computes},
                                              {"computes_then_reads", computes_then_reads},
                                              {0}};
    return run_case(cases, argc, argv);
}
