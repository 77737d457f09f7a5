/* Pausing, and turning annotations off, in C or C++. */
#include <cprof.h>

#include "tests/workloads/annotate/cases.h"

static void step(int times)
{
    cprof_domain *domain = cprof_domain_create("domain");
    for (int i = 0; i < times; i++) {
        cprof_frame_begin();
        CPROF_SCOPE("scope");
        cprof_task_begin(domain, cprof_name_create("task"));
        cprof_sample_begin("sample");
        touch();
        cprof_sample_end();
        cprof_task_end(domain);
        cprof_frame_end();
    }
}

static void switches(void)
{
    step(1);
    cprof_pause();
    cprof_pause();
    step(2);
    cprof_resume();
    step(4);
    cprof_pause_async();
    step(8);
    cprof_resume_async();
    step(16);
    cprof_disable_annotations();
    step(32);
    cprof_enable_annotations();
    step(64);
}

static void spanning(void)
{
    cprof_domain *domain = cprof_domain_create("domain");
    CPROF_SCOPE("whole");
    cprof_task_begin(domain, cprof_name_create("outer"));
    cprof_pause();
    {
        CPROF_SCOPE("unseen");
        cprof_task_begin(domain, cprof_name_create("unseen"));
        cprof_sample_begin("unseen");
        cprof_resume();
        cprof_sample_end();
        cprof_task_end(domain);
    }
    touch();
    {
        CPROF_SCOPE("cut");
        cprof_sample_begin("cut_sample");
        sleep_ms(1);
        cprof_pause();
        cprof_sample_end();
    }
    cprof_task_end(domain);
    cprof_resume();
    CHECK(fsync(-1) < 0);
}

static long rounds;

static void *spin_in_scopes(void *unused)
{
    for (;;) {
        CPROF_SCOPE("spin");
        if (__atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED) % 1000 == 0)
            sleep_ms(1);
    }
    return unused;
}

/* Prints how many rounds had been made when the pause returned, and lets many more go by. */
static void strict(void)
{
    start_thread(spin_in_scopes, NULL);
    while (__atomic_load_n(&rounds, __ATOMIC_RELAXED) < 2500) {
    }
    cprof_pause();
    long seen = __atomic_load_n(&rounds, __ATOMIC_RELAXED);
    while (__atomic_load_n(&rounds, __ATOMIC_RELAXED) < seen + 2000) {
    }
    printf("%ld\n", seen);
}

/* Takes as many steps as each line of input says. */
static void on_request(void)
{
    char line[16];
    while (fgets(line, sizeof line, stdin)) {
        step(atoi(line));
        puts("done");
        fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    CASE(switches);
    CASE(spanning);
    CASE(strict);
    CASE(on_request);
    return 2;
}
