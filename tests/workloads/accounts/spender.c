/* Spends known amounts of CPU time in known functions, and prints what each took by its thread's
 * CPU clock, as "name nanoseconds". The first argument chooses how; the second is a scale in ms. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline, noclone))

static uint64_t unit_ns;

static uint64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000UL + now.tv_nsec;
}

/* A macro, so that the loop is its user's own code and line. */
#define SPIN(ns)                                                                                   \
    do {                                                                                           \
        uint64_t start = cpu_ns();                                                                 \
        while (cpu_ns() - start < (ns))                                                            \
            for (volatile int i = 0; i < 200000; i++)                                              \
                continue;                                                                          \
        printf("%s %lu\n", __func__, cpu_ns() - start);                                            \
    } while (0)

static APART void heavy(void)
{
    SPIN(5 * unit_ns); /* the heavy line */
}

static APART void light(void)
{
    SPIN(2 * unit_ns);
}

static APART void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        SPIN(3 * unit_ns);
    __asm__ volatile("");
}

static APART void both(void)
{
    heavy();
    light();
    __asm__ volatile("");
}

static APART void *work(void *index)
{
    char name[16];
    snprintf(name, sizeof name, "worker-%d", (int)(intptr_t)index);
    pthread_setname_np(pthread_self(), name);
    SPIN(index ? unit_ns / 50 : unit_ns);
    return NULL;
}

static void run_pool(int count)
{
    static pthread_t threads[500];
    for (intptr_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *allocate(void *unused)
{
    for (uint64_t start = cpu_ns(); cpu_ns() - start < unit_ns;) {
        for (int i = 0; i < 5000; i++)
            free(malloc(16));
    }
    return unused;
}

/* Three threads share one CPU, so each waits for it about twice as long as it runs. */
static void crowd_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, allocate, NULL);
    allocate(NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

/* Nearly all of this is spent inside its calls. */
static void read_zeros(void)
{
    static char zeros[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (uint64_t start = cpu_ns(); cpu_ns() - start < 2 * unit_ns;)
        if (read(fd, zeros, sizeof zeros) < 0)
            abort();
}

static void write_bytewise(void)
{
    int fd = open("it's $(small)", O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 2000 && write(fd, "x", 1) == 1; i++)
        continue;
}

static void fork_often(void)
{
    for (int i = 0; i < 200; i++) {
        if (fork()) {
            wait(NULL);
            continue;
        }
        char name[] = "none?";
        for (name[4] = '0'; name[4] < '0' + 40; name[4]++)
            access(name, F_OK);
        _exit(0);
    }
}

int main(int argc, char **argv)
{
    unit_ns = argc > 2 ? strtoul(argv[2], NULL, 10) * 1000000 : 0;
    if (!strcmp(argv[1], "functions")) {
        both();
        recurse(20);
    } else if (!strcmp(argv[1], "mixed")) {
        heavy();
        usleep(5 * unit_ns / 1000);
        read_zeros();
    } else if (!strcmp(argv[1], "pool")) {
        run_pool(atoi(argv[3]));
    } else if (!strcmp(argv[1], "crowded")) {
        crowd_one_cpu();
    } else if (!strcmp(argv[1], "forks")) {
        fork_often();
    } else {
        write_bytewise();
    }
    printf("main %lu\n", cpu_ns());
    return 0;
}
