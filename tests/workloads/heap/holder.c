/* Allocates in ways whose figures follow from the source. The first argument names the case. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Each such function is a site. The empty statement keeps its last call from being a jump. */
#define SITE __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

enum { THREADS = 8, PER_THREAD = 4000, UNIT = 64 << 10 };

#define ALLOCATOR(name)                                                                            \
    SITE void *name(size_t size)                                                                   \
    {                                                                                              \
        void *block = malloc(size);                                                                \
        KEEP(block);                                                                               \
        return block;                                                                              \
    }
ALLOCATOR(kept)
ALLOCATOR(spike)
ALLOCATOR(late)
ALLOCATOR(scratch)
ALLOCATOR(handed)
ALLOCATOR(leaky)

static void say(const char *line)
{
    if (write(STDOUT_FILENO, line, strlen(line)) < 0)
        exit(1);
}

SITE void via_one(void)
{
    KEEP(kept(100));
}

SITE void via_other(void)
{
    KEEP(kept(300));
}

static void phases(void)
{
    for (int i = 0; i < 500; i++) {
        via_one();
        via_other();
    }
    void *blocks[10];
    for (int i = 0; i < 10; i++)
        blocks[i] = spike(10000000);
    for (int i = 0; i < 10; i++)
        free(blocks[i]);
    for (int i = 0; i < 3000; i++)
        free(scratch(i < 2000 ? 64 : 5000));
    for (int i = 0; i < 7; i++)
        late(1000);
}

static void killed(void)
{
    phases();
    raise(SIGKILL);
}

static void waiting(void)
{
    phases();
    say("ready\n");
    KEEP(read(STDIN_FILENO, &(char){0}, 1));
}

SITE void family(void)
{
    void *aligned;
    KEEP(calloc(3, 11));
    KEEP(posix_memalign(&aligned, 64, 200));
    KEEP(aligned_alloc(64, 640));
    KEEP(memalign(128, 77));
    KEEP(valloc(5000));
    KEEP(reallocarray(NULL, 7, 9));
    for (int i = 0; i < 1000; i++)
        KEEP(malloc(8));
    free(calloc(1, 9999));
    KEEP(0);
}

SITE void resized(void)
{
    volatile size_t too_much = SIZE_MAX / 2;
    char *block = kept(10);
    for (size_t size = 100; size <= 100000000; size *= 10)
        block = realloc(block, size);
    block = realloc(block, 4321);
    errno = 0;
    if (malloc(too_much) || errno != ENOMEM || realloc(block, too_much) || calloc(too_much, 4))
        exit(1);
    KEEP(reallocarray(spike(50), 30, 2));
}

static void both(void)
{
    family();
    resized();
}

SITE char *mapped(size_t units, int protection)
{
    char *start = mmap(NULL, units * UNIT, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    KEEP(start);
    return start;
}

SITE void remapped(void)
{
    KEEP(mremap(mapped(2, PROT_READ), 2 * UNIT, 30 * UNIT, MREMAP_MAYMOVE));
}

static void mappings(void)
{
    char *start = mapped(10, PROT_READ | PROT_WRITE);
    munmap(start + 4 * UNIT, 2 * UNIT);
    munmap(start, UNIT);
    munmap(start + 1, UNIT);
    KEEP(mmap(start + 9 * UNIT, UNIT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
    munmap(mapped(5, PROT_READ), 5 * UNIT);
    mapped(1000, PROT_NONE);
    remapped();
}

static pthread_barrier_t barrier;
static void *shelves[THREADS][PER_THREAD];

static void *work(void *argument)
{
    uintptr_t self = (uintptr_t)argument;
    for (int round = 1; round <= 3; round++) {
        for (int i = 0; i < PER_THREAD; i++) {
            shelves[self][i] = handed(round == 2 ? 400 : 24);
            free(scratch(16));
        }
        pthread_barrier_wait(&barrier);
        for (int i = round == 3 ? 10 : 0; i < PER_THREAD; i++)
            free(shelves[(self + 1) % THREADS][i]);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void forks(void)
{
    void *inherited = kept(5000);
    if (!fork()) {
        free(inherited);
        late(5000);
        late(700);
        _exit(0);
    }
    wait(NULL);
}

static void twice(void)
{
    void *volatile block = kept(40);
    spike(123);
    free(block);
    free(block);
}

/* The allocator has room left, and nobody can map any more. */
static void limited(void)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    free(spike(32 << 20));
    setrlimit(RLIMIT_AS, &(struct rlimit){1 << 20, 1 << 20});
    for (int i = 0; i < 400000; i++)
        if (!kept(16))
            exit(1);
    say("done\n");
}

static void many(void)
{
    size_t size = strtoul(getenv("SIZE"), NULL, 10);
    for (long i = atol(getenv("BLOCKS") ?: "100000"); i--;)
        kept(size);
}

static void churn(void)
{
    for (long i = atol(getenv("CALLS")); i--;)
        free(scratch(16 + i % 100));
}

/* Each request frees all that it takes, but for one small block. */
static void service(void)
{
    memset(kept(20000000), 1, 20000000);
    for (int request = 0; request < 400; request++) {
        for (int i = 0; i < 100; i++)
            free(scratch(4000));
        for (int i = 0; i < 50; i++)
            leaky(1000);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    raise(SIGKILL);
}

/* One block in a hundred pins the pages of the others. */
static void fragments(void)
{
    static void *blocks[30000];
    for (int i = 0; i < 30000; i++)
        blocks[i] = memset(spike(1000), 1, 1000);
    for (int i = 0; i < 30000; i++)
        if (i % 100 != 99)
            free(blocks[i]);
}

int main(int argc, char **argv)
{
#define CASE(name)                                                                                 \
    if (argc > 1 && !strcmp(argv[1], #name))                                                       \
    return name(), 0
    CASE(phases);
    CASE(killed);
    CASE(waiting);
    CASE(both);
    CASE(mappings);
    CASE(threads);
    CASE(forks);
    CASE(twice);
    CASE(limited);
    CASE(many);
    CASE(churn);
    CASE(service);
    CASE(fragments);
    return 2;
}
