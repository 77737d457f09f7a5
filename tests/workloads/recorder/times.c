/* Calls whose durations the workload measures itself. */
#include <dirent.h>
#include <unistd.h>

#include "../sites.h"
#include "tests/workloads/recorder/cases.h"

/* Prints what each call took, as seen from just outside it. */
static void spread(void)
{
    enum { CALLS = 200 };
    long long took[CALLS];
    usleep(1);
    for (int i = 0; i < CALLS; i++) {
        struct timespec length = {0, 200000 + i % 20 * 100000};
        long long start = now_ns();
        nanosleep(&length, NULL);
        took[i] = now_ns() - start;
    }
    for (int i = 0; i < CALLS; i++)
        printf("%lld\n", took[i]);
}

static int depth;

/* scandir calls this for "." and "..", and it calls scandir again. */
static int descend(const struct dirent *entry)
{
    struct dirent **none;
    if (strcmp(entry->d_name, ".") != 0)
        return 0;
    if (++depth < 50)
        MUST(scandir(".", &none, descend, NULL) == 0);
    else
        usleep(20000);
    return 0;
}

static void recursion(void)
{
    struct dirent **none;
    long long start = now_ns();
    MUST(scandir(".", &none, descend, NULL) == 0);
    printf("%lld\n", now_ns() - start);
}

static void hot(void)
{
    FROM_MANY_SITES(300000, {
        free(malloc(i % 100));
        free(NULL);
        free(NULL);
        if (i % 100 == 0)
            MUST(access("absent", F_OK));
    });
}

static void silenced(void)
{
    MUST(freopen("/dev/null", "w", stderr));
    for (int i = 0; i < 50; i++)
        puts("buffered");
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {
        {"spread", spread}, {"recursion", recursion}, {"hot", hot}, {"silenced", silenced}, {0}};
    return run_case(cases, argc, argv);
}
