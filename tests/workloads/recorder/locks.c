/* Locks whose contention and hold times are arranged, not left to chance. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/recorder/cases.h"

pthread_mutex_t busy = PTHREAD_MUTEX_INITIALIZER, quiet = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, robust, latecomer;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;

static void *take_busy(void *unused)
{
    pthread_mutex_lock(&busy);
    pthread_mutex_unlock(&busy);
    return unused;
}

static void *read_table(void *unused)
{
    pthread_rwlock_rdlock(&table);
    pthread_rwlock_unlock(&table);
    return unused;
}

/* Holds each lock until the other thread is queued for it, and 20 ms more. */
static void contention(void)
{
    pthread_t other;
    for (int i = 0; i < 3; i++) {
        pthread_mutex_lock(&busy);
        pthread_create(&other, NULL, take_busy, NULL);
        while (__atomic_load_n(&busy.__data.__lock, __ATOMIC_RELAXED) != 2)
            usleep(100);
        usleep(20000);
        pthread_mutex_unlock(&busy);
        pthread_join(other, NULL);
    }
    pthread_rwlock_wrlock(&table);
    pthread_create(&other, NULL, read_table, NULL);
    while (!(__atomic_load_n(&table.__data.__readers, __ATOMIC_RELAXED) >> 3))
        usleep(100);
    usleep(20000);
    pthread_rwlock_unlock(&table);
    pthread_join(other, NULL);
    for (int i = 0; i < 1000; i++) {
        pthread_mutex_lock(&quiet);
        pthread_mutex_unlock(&quiet);
    }
}

/* Prints the most that each lock can have been held. */
static void holding(void)
{
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    struct timespec until;
    long long start = now_ns();
    pthread_mutex_lock(&quiet);
    usleep(10000);
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += 100000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    MUST(pthread_cond_clockwait(&never, &quiet, CLOCK_MONOTONIC, &until) == ETIMEDOUT);
    usleep(10000);
    pthread_mutex_unlock(&quiet);
    printf("%lld\n", now_ns() - start);

    start = now_ns();
    for (int i = 0; i < 3; i++)
        pthread_mutex_lock(&nested);
    usleep(20000);
    for (int i = 0; i < 3; i++)
        pthread_mutex_unlock(&nested);
    printf("%lld\n", now_ns() - start);
}

static void *die_holding(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

static void abandoned(void)
{
    pthread_t other;
    pthread_create(&other, NULL, die_holding, &busy);
    pthread_join(other, NULL);
    for (int i = 0; i < 10; i++) {
        usleep(1000);
        pthread_create(&other, NULL, read_table, NULL);
        pthread_join(other, NULL);
    }
    printf("%d\n", busy.__data.__owner);
    fflush(stdout);
    ualarm(100000, 0);
    pthread_mutex_lock(&busy);
}

static void abandoned_late(void)
{
    pthread_t other;
    for (int i = 0; i < 10100; i++) {
        pthread_create(&other, NULL, read_table, NULL);
        pthread_join(other, NULL);
    }
    abandoned();
}

static void *write_table(void *unused)
{
    pthread_rwlock_wrlock(&table);
    pthread_rwlock_unlock(&table);
    return unused;
}

static void await_table_bit(unsigned bit)
{
    while (!(__atomic_load_n(&table.__data.__readers, __ATOMIC_RELAXED) & bit))
        usleep(100);
}

/* A reader queues behind a writer that is itself waiting for a reader. */
static void writers_first(void)
{
    enum { WRITER_WAITS = 2, READER_WAITS = 4 };
    pthread_t writer, reader;
    table = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    pthread_rwlock_rdlock(&table);
    pthread_create(&writer, NULL, write_table, NULL);
    await_table_bit(WRITER_WAITS);
    pthread_create(&reader, NULL, read_table, NULL);
    await_table_bit(READER_WAITS);
    usleep(20000);
    pthread_rwlock_unlock(&table);
    pthread_join(writer, NULL);
    pthread_join(reader, NULL);
}

static void kinds(void)
{
    pthread_mutexattr_t attributes;
    pthread_t other;
    MUST(!pthread_mutex_lock(&checked) && pthread_mutex_lock(&checked) == EDEADLK);
    MUST(pthread_mutex_trylock(&checked) == EBUSY);
    MUST(!pthread_mutex_unlock(&checked) && pthread_mutex_unlock(&checked) == EPERM);

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_create(&other, NULL, die_holding, &robust);
    pthread_join(other, NULL);
    MUST(pthread_mutex_lock(&robust) == EOWNERDEAD && !pthread_mutex_unlock(&robust));
    MUST(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
    MUST(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);

    struct {
        pthread_mutex_t lock;
        long count;
    } *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&shared->lock, &attributes);
    pid_t child = fork();
    for (int i = 0; i < 20000; i++) {
        MUST(!pthread_mutex_lock(&shared->lock));
        shared->count++;
        pthread_mutex_unlock(&shared->lock);
    }
    if (!child)
        _exit(0);
    wait(NULL);
    MUST(shared->count == 40000);
}

static void million_locks(void)
{
    enum { LOCKS = 1000000 };
    pthread_mutex_t *locks = calloc(LOCKS, sizeof(pthread_mutex_t));
    for (int i = 0; i < LOCKS; i++) {
        pthread_mutex_lock(&locks[i]);
        pthread_mutex_unlock(&locks[i]);
        if (i >= 900000 && i % 10 == 0) {
            pthread_mutex_lock(&latecomer);
            pthread_mutex_unlock(&latecomer);
        }
    }
    free(locks);
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {{"contention", contention},
                                              {"holding", holding},
                                              {"kinds", kinds},
                                              {"abandoned", abandoned},
                                              {"million", million_locks},
                                              {"abandoned_late", abandoned_late},
                                              {"writers_first", writers_first},
                                              {0}};
    return run_case(cases, argc, argv);
}
