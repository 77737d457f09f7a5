/* A stand-in for a service. It prints what it did, with dates in nanoseconds since 1970. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000L

static int null;

static long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void rest_unseen(long ms)
{
    syscall(SYS_nanosleep, &(struct timespec){ms / 1000, ms % 1000 * MS}, NULL);
}

static void request(size_t bytes)
{
    if (write(null, "0123456789", bytes) < 0)
        abort();
}

static inline __attribute__((always_inline)) void compute(void)
{
    for (long end = now(CLOCK_THREAD_CPUTIME_ID) + 40 * MS; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 50000; i++) {
        }
}

__attribute__((noinline)) void early_work(void)
{
    compute();
    request(0);
}

__attribute__((noinline)) void late_work(void)
{
    compute();
    request(1);
}

/* Three phases with rests between them. Phase N makes N thousand writes of N bytes to /dev/null. */
static void phases(void)
{
    for (size_t phase = 1; phase <= 3; phase++) {
        rest_unseen(100);
        printf("%ld\n", now(CLOCK_REALTIME) - 50 * MS);
        for (size_t i = 0; i < 1000 * phase; i++)
            request(phase);
        for (size_t i = 0; i < phase; i++)
            access("missing", F_OK);
        if (phase != 2)
            (phase == 1 ? early_work : late_work)();
    }
    fflush(stdout);
}

/* Each round writes twice, and fails to find one of `names` files. */
static void steady(long ms, int names)
{
    long rounds = 0;
    for (long end = now(CLOCK_MONOTONIC) + ms * MS; now(CLOCK_MONOTONIC) < end; rounds++) {
        char name[32];
        snprintf(name, sizeof name, "/missing/%ld", rounds % names);
        request(3);
        request(4);
        access(name, F_OK);
    }
    printf("%ld\n", rounds);
    fflush(stdout);
}

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];

static void *hold_up(void *barrier)
{
    pthread_mutex_lock(&table_lock);
    pthread_barrier_wait(barrier);
    rest_unseen(700);
    pthread_mutex_unlock(&table_lock);
    return (void *)write(ends[1], "", 1);
}

static void serve(long ms)
{
    for (long end = now(CLOCK_MONOTONIC) + ms * MS; now(CLOCK_MONOTONIC) < end; rest_unseen(5))
        for (int i = 0; i < 100; i++)
            request(1);
}

__attribute__((noinline)) void collect_garbage(void)
{
    for (long end = now(CLOCK_MONOTONIC) + 700 * MS; now(CLOCK_MONOTONIC) < end;)
        for (volatile int i = 0; i < 500000; i++) {
        }
}

/* Its last act is a call of its own, as a condition's wait may end in cond_relock. */
static int visit_slowly(const struct dirent *entry)
{
    if (!strcmp(entry->d_name, ".")) {
        rest_unseen(700);
        request(1);
    }
    return 0;
}

__attribute__((noinline)) void stall(const char *how)
{
    pthread_t thread;
    pthread_barrier_t barrier;
    char byte;
    if (pipe(ends) || pthread_barrier_init(&barrier, NULL, 2) ||
        pthread_create(&thread, NULL, hold_up, &barrier))
        abort();
    pthread_barrier_wait(&barrier);
    long start = now(CLOCK_REALTIME);
    if (!strcmp(how, "lock"))
        pthread_mutex_lock(&table_lock);
    else if (!strcmp(how, "compute"))
        collect_garbage();
    else if (!strcmp(how, "unseen"))
        rest_unseen(700);
    else if (!strcmp(how, "nested"))
        scandir("/", &(struct dirent **){NULL}, visit_slowly, NULL);
    else if (!strcmp(how, "sleep"))
        usleep(700000);
    else if (!strcmp(how, "read") && read(ends[0], &byte, 1) != 1)
        abort();
    pthread_join(thread, NULL);
    printf("%ld %ld\n", start, now(CLOCK_REALTIME));
}

int main(int argc, char **argv)
{
    null = open("/dev/null", O_WRONLY);
    if (argc == 3 && !strcmp(argv[1], "stall")) {
        serve(600);
        stall(argv[2]);
        serve(700);
    } else if (argc == 4 && !strcmp(argv[1], "steady")) {
        steady(atol(argv[2]), atoi(argv[3]));
    } else {
        phases();
    }
    if (!strcmp(argv[1], "killed"))
        raise(SIGKILL);
    if (!strcmp(argv[1], "hung"))
        return getchar() == EOF ? 0 : 1;
    return 0;
}
