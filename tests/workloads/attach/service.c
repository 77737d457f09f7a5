/* A service that does what each line of its input says, and answers with a line.
 *
 *   service FILE [threads] [worker] [filter=CALL] [strict]
 *
 * "work N" makes N calls each of malloc, free, pwrite and send; "spin" computes; "wake" ends one
 * thread's wait; "fork N" has a new child work, and stay; "load PATH" calls step() of a library. A
 * worker is a child from the start, and does each "work" as well. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "tests/workloads/forbid.h"

static int file, sockets[2], wakes[2], orders[2] = {-1, -1}, answers[2];
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER, unheld = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static void work(long count)
{
    char byte;
    for (long i = 0; i < count; i++) {
        void *volatile block = malloc(77);
        free(block);
        if (pwrite(file, "abc", 3, 0) != 3 || send(sockets[0], "x", 1, 0) != 1 ||
            recv(sockets[1], &byte, 1, 0) != 1)
            abort();
    }
}

__attribute__((noinline)) void spin(void)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 1000000; i++) {
        }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 100000000);
}

static void *read_pipe(void *unused)
{
    char byte;
    while (readv(wakes[0], &(struct iovec){&byte, 1}, 1) == 1 && write(answers[1], &byte, 1) == 1) {
    }
    return unused;
}

static void *take_lock(void *unused)
{
    pthread_mutex_lock(&held);
    return unused;
}

static void *await_condition(void *unused)
{
    pthread_mutex_lock(&unheld);
    pthread_cond_wait(&never, &unheld);
    return unused;
}

static void start_thread(void *(*routine)(void *), const char *name)
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    pthread_setname_np(thread, name);
}

static void await_answer(void)
{
    if (read(answers[0], &(char){0}, 1) != 1)
        abort();
}

/* It ends with its parent. */
static void start_child(long count, int input)
{
    if (fork())
        return;
    prctl(PR_SET_PDEATHSIG, 9);
    do
        work(count);
    while (write(answers[1], "", 1) == 1 && read(input, &count, sizeof count) > 0);
    _exit(0);
}

static unsigned call_named(const char *name)
{
    return !strcmp(name, "mprotect")       ? SYS_mprotect
           : !strcmp(name, "timer_create") ? SYS_timer_create
                                           : SYS_reboot;
}

static void set_up(const char *word)
{
    if (!strcmp(word, "threads")) {
        pthread_mutex_lock(&held);
        start_thread(read_pipe, "reader");
        start_thread(take_lock, "locker");
        start_thread(await_condition, "sleeper");
    } else if (!strcmp(word, "worker") && !pipe(orders)) {
        start_child(0, orders[0]);
        await_answer();
    } else if (!strncmp(word, "filter=", 7)) {
        forbid(call_named(word + 7), false);
    } else if (!strcmp(word, "strict")) {
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    }
}

static void obey(char *line)
{
    long count = strtol(line + 4, NULL, 10);
    if (!strncmp(line, "work", 4)) {
        work(count);
        if (orders[1] >= 0 && write(orders[1], &count, sizeof count) > 0)
            await_answer();
    } else if (!strncmp(line, "spin", 4)) {
        spin();
    } else if (!strncmp(line, "wake", 4) && write(wakes[1], "", 1) == 1) {
        await_answer();
    } else if (!strncmp(line, "fork", 4)) {
        start_child(count, wakes[0]);
        await_answer();
    } else if (!strncmp(line, "load", 4)) {
        line[strcspn(line, "\n")] = '\0';
        ((void (*)(void))dlsym(dlopen(line + 5, RTLD_LAZY), "step"))();
    }
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    file = open(argv[1], O_WRONLY | O_CREAT, 0600);
    if (file < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) || pipe(wakes) || pipe(answers))
        return 2;
    for (int i = 2; i < argc; i++)
        set_up(argv[i]);
    char line[512] = "";
    while (write(STDOUT_FILENO, "done\n", 5) == 5 && read(STDIN_FILENO, line, sizeof line - 1) > 0)
        obey(line);
    syscall(argc == 3 && !strcmp(argv[2], "strict") ? SYS_exit : SYS_exit_group, 0);
}
