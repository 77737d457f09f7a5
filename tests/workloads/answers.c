/* Programs with one thing to find in each: answers CASE [ARGUMENT]. */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "sites.h"

#define APART __attribute__((noinline))

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static const char *argument;
static char block[1 << 16];

static void must(int holds)
{
    if (!holds)
        abort();
}

static void *(*thread_body)(void *);
static const char *thread_prefix;

/* Each thread names itself: it might be over before another could. */
static void *start_named(void *number)
{
    char name[32];
    snprintf(name, sizeof name, "%s-%ld", thread_prefix, (long)number);
    must(!pthread_setname_np(pthread_self(), name));
    return thread_body(number);
}

static void run_threads(int count, void *(*body)(void *), const char *prefix)
{
    pthread_t threads[16];
    thread_body = body;
    thread_prefix = prefix;
    pthread_barrier_init(&barrier, NULL, count);
    for (long i = 0; i < count; i++)
        must(!pthread_create(&threads[i], NULL, start_named, (void *)i));
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static APART void *transfer(void *second)
{
    pthread_mutex_lock(second ? &ledger : &accounts);
    pthread_barrier_wait(&barrier);
    printf("%s %d\n", second ? "ledger" : "accounts", gettid());
    fflush(stdout);
    pthread_mutex_lock(second ? &accounts : &ledger);
    return NULL;
}

static void deadlock(void)
{
    run_threads(2, transfer, "teller");
}

static void relock(void)
{
    pthread_mutex_lock(&ledger);
    pthread_mutex_lock(&ledger);
}

static void *want_ledger(void *unused)
{
    printf("%d\n", gettid());
    fflush(stdout);
    pthread_mutex_lock(&ledger);
    return unused;
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* The second thread gets the first one's handle. */
static void join_holding(void)
{
    run_threads(1, do_nothing, "early");
    pthread_mutex_lock(&ledger);
    run_threads(1, want_ledger, "teller");
}

static void *hold_and_join(void *unused)
{
    join_holding();
    return unused;
}

/* Exits, as a watchdog would, once its input ends. */
static void abandon_join(void)
{
    must(!pthread_create(&(pthread_t){0}, NULL, hold_and_join, NULL));
    getchar();
}

static void *take_over(void *unused)
{
    pthread_mutex_unlock(&ledger);
    pthread_mutex_lock(&ledger);
    printf("%d\n", gettid());
    fflush(stdout);
    pthread_barrier_wait(&barrier);
    pause();
    return unused;
}

/* The lock is released by a thread that did not take it, which then keeps it. */
static void handoff(void)
{
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_mutex_lock(&ledger);
    pthread_create(&other, NULL, take_over, NULL);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&ledger);
}

/* A child dies in a call, and nobody collects it. */
static void zombie(void)
{
    siginfo_t info;
    if (!fork()) {
        ualarm(20000, 0);
        pause();
    }
    must(!waitid(P_ALL, 0, &info, WEXITED | WNOWAIT));
    printf("%d\n", info.si_pid);
    fflush(stdout);
    pause();
}

/* The first thread holds the lock for 100 ms, which the second waits out. */
static APART void *queue_up(void *second)
{
    if (!second)
        pthread_mutex_lock(&accounts);
    pthread_barrier_wait(&barrier);
    if (second) {
        must(pthread_mutex_trylock(&accounts));
        pthread_mutex_lock(&accounts);
    } else {
        usleep(100000);
    }
    pthread_mutex_unlock(&accounts);
    return NULL;
}

static APART void first_user(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
}

static void locks(void)
{
    run_threads(2, queue_up, "teller");
    pthread_mutex_t *lock = calloc(1, sizeof *lock);
    first_user(lock);
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    free(lock);
}

static APART void *allocate(void *unused)
{
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 1000; i++)
        free(malloc(100));
    return unused;
}

static void crowd(void)
{
    run_threads(12, allocate, "worker");
}

static inline __attribute__((always_inline)) void append_byte(int fd)
{
    must(write(fd, "x", 1) == 1); /* LINE: append_byte */
}

static APART void tiny_writes(void)
{
    int fd = open(argument, O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 3000; i++)
        append_byte(fd);
}

static APART void errors(void)
{
    int ends[2];
    must(!pipe2(ends, O_NONBLOCK));
    for (int i = 0; i < 2000; i++)
        must(open("/nonexistent/settings", O_RDONLY) < 0 && read(ends[0], block, 1) < 0);
    for (int i = 0; i < 3; i++)
        must(open("/", O_WRONLY) < 0 && !close(open("/dev/null", O_RDONLY)));
}

static void raw_io(void)
{
    int fd = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 64; i++)
        must(syscall(SYS_write, fd, block, sizeof block) == sizeof block);
    usleep(5000);
}

static void plain_io(void)
{
    int fd = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 64; i++)
        must(write(fd, block, sizeof block) == sizeof block);
    usleep(5000);
}

/* Like Go's exit, this runs no handler. */
static void raw_exit(void)
{
    syscall(SYS_exit, 3);
}

/* Looks for a file a thousand times, which is little beside its other work. */
static void cheap_search(void)
{
    clock_t start = clock();
    for (int i = 0; i < 1000; i++)
        must(access("/nonexistent", F_OK));
    for (clock_t until = clock() + 100 * (clock() - start); clock() < until;) {
    }
}

static sigjmp_buf before_open;

static void jump_back(int signal)
{
    siglongjmp(before_open, signal);
}

static void *open_fifo(void *unused)
{
    open(argument, O_RDONLY);
    return unused;
}

/* An open that never returns, left by a cancellation and then by a jump. */
static void raw_io_after_abandoned_opens(void)
{
    pthread_t opener;
    must(!mkfifo(argument, 0600));
    must(!pthread_create(&opener, NULL, open_fifo, NULL));
    must(!pthread_cancel(opener) && !pthread_join(opener, NULL));
    signal(SIGALRM, jump_back);
    if (!sigsetjmp(before_open, 1)) {
        ualarm(20000, 0);
        open_fifo(NULL);
    }
    raw_io();
}

static void copy_in_kernel(void)
{
    enum { BYTES = 4 << 20 };
    int from = open(argument, O_RDWR | O_CREAT, 0600);
    must(!ftruncate(from, BYTES));
    must(sendfile(open("/dev/null", O_WRONLY), from, NULL, BYTES) == BYTES);
    usleep(5000);
}

static APART void nap(void)
{
    usleep(1000 * atoi(argument));
    must(!access("/", F_OK));
}

static void mixed_opens(void)
{
    must(open("/nonexistent", O_RDONLY) < 0);
    for (int i = 0; i < 2000; i++)
        close(open("/dev/null", O_RDONLY));
}

static void hot(void)
{
    FROM_MANY_SITES(2000000, free(NULL));
}

static void healthy(void)
{
    int fd = open(argument, O_RDWR | O_CREAT, 0600);
    for (int i = 0; i < 20; i++) {
        must(write(fd, block, 4096) == 4096);
        first_user(&ledger);
        free(malloc(64));
        usleep(2000);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"deadlock", deadlock},
                 {"relock", relock},
                 {"locks", locks},
                 {"crowd", crowd},
                 {"errors", errors},
                 {"tiny_writes", tiny_writes},
                 {"raw_io", raw_io},
                 {"nap", nap},
                 {"healthy", healthy},
                 {"hot", hot},
                 {"copy", copy_in_kernel},
                 {"mixed_opens", mixed_opens},
                 {"handoff", handoff},
                 {"plain_io", plain_io},
                 {"raw_exit", raw_exit},
                 {"cheap_search", cheap_search},
                 {"abandon_join", abandon_join},
                 {"abandoned_opens", raw_io_after_abandoned_opens},
                 {"join_holding", join_holding},
                 {"zombie", zombie}};
    argument = argv[argc - 1];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (!strcmp(argv[1], cases[i].name)) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
