/* Loops of library calls. Built without sibling calls, so that each call keeps its own site. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/bench/libwork.h"
#include "tests/bench/loop.h"

enum { SITES = 2000, LOCKS = 100000, DEPTH = 20 };

static uint32_t random_below(uint32_t bound)
{
    static _Thread_local uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 32) * bound >> 32;
}

static void two_clock_reads(long calls)
{
    for (long i = 0; i < calls; i++) {
        read_counter();
        read_counter();
    }
}

static void allocate(long calls)
{
    for (long i = 0; i < calls; i += 2)
        free(malloc(64));
}

static void lock_one(long calls)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    for (long i = 0; i < calls; i += 2) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
}

static void lock_many(long calls)
{
    static pthread_mutex_t locks[LOCKS];
    for (long i = 0; i < calls; i += 2) {
        pthread_mutex_t *lock = &locks[random_below(LOCKS)];
        pthread_mutex_lock(lock);
        pthread_mutex_unlock(lock);
    }
}

static void read_byte(long calls)
{
    char byte;
    int fd = open("/dev/zero", O_RDONLY);
    for (long i = 0; i < calls; i++)
        if (read(fd, &byte, 1) != 1)
            abort();
    close(fd);
}

static void call_empty(long calls)
{
    for (long i = 0; i < calls; i++)
        work_empty();
}

static void descend(int depth)
{
    if (depth > 0)
        work_nest(descend, depth);
}

static void nest(long calls)
{
    for (long i = 0; i < calls; i += DEPTH)
        descend(DEPTH);
}

/* EACH_2000(X) is X(1000) to X(2999). */
#define EACH_10(X, n)                                                                              \
    X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define EACH_50(X, a, b, c, d, e)                                                                  \
    EACH_10(X, a) EACH_10(X, b) EACH_10(X, c) EACH_10(X, d) EACH_10(X, e)
#define EACH_100(X, n)                                                                             \
    EACH_50(X, n##0, n##1, n##2, n##3, n##4) EACH_50(X, n##5, n##6, n##7, n##8, n##9)
#define EACH_500(X, a, b, c, d, e)                                                                 \
    EACH_100(X, a) EACH_100(X, b) EACH_100(X, c) EACH_100(X, d) EACH_100(X, e)
#define EACH_1000(X, n)                                                                            \
    EACH_500(X, n##0, n##1, n##2, n##3, n##4) EACH_500(X, n##5, n##6, n##7, n##8, n##9)
#define EACH_2000(X) EACH_1000(X, 1) EACH_1000(X, 2)

#define DEFINE_SITES(n)                                                                            \
    static void library_site_##n(void)                                                             \
    {                                                                                              \
        work_empty();                                                                              \
    }                                                                                              \
    static void catalog_site_##n(void)                                                             \
    {                                                                                              \
        free(NULL);                                                                                \
    }
#define LIBRARY_SITE(n) library_site_##n,
#define CATALOG_SITE(n) catalog_site_##n,

EACH_2000(DEFINE_SITES)

static void (*const library_sites[SITES])(void) = {EACH_2000(LIBRARY_SITE)};
static void (*const catalog_sites[SITES])(void) = {EACH_2000(CATALOG_SITE)};

static void scatter_library(long calls)
{
    for (long i = 0; i < calls; i++)
        library_sites[random_below(SITES)]();
}

static void scatter_catalog(long calls)
{
    for (long i = 0; i < calls; i++)
        catalog_sites[random_below(SITES)]();
}

int main(int argc, char **argv)
{
    static const struct loop_case cases[] = {
        {"clock", two_clock_reads},
        {"malloc", allocate},
        {"mutex", lock_one},
        {"locks", lock_many},
        {"read", read_byte},
        {"empty", call_empty},
        {"nested", nest},
        {"library-sites", scatter_library},
        {"catalog-sites", scatter_catalog},
        {0},
    };
    return loop_main(cases, argc, argv);
}
