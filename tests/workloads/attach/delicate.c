/* delicate KIND: waits for input in a place where a thread must not be borrowed. Says "sound" if
 * nothing was harmed, and reads on. */
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/workloads/forbid.h"

enum { DATA_BYTES = 256 << 10, STACK_BYTES = 2 << 10 };

static void await_input(void)
{
    if (write(STDOUT_FILENO, "ready\n", 6) != 6 ||
        poll(&(struct pollfd){.events = POLLIN}, 1, 1000000) != 1)
        abort();
}

/* The coroutine's stack lies just above data. */
static void wait_in_coroutine(char *data)
{
    static ucontext_t outer, inner;
    memset(data, 'x', DATA_BYTES);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = data + DATA_BYTES, .ss_size = STACK_BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, await_input, 0);
    swapcontext(&outer, &inner);
    for (int i = 0; i < DATA_BYTES; i++)
        if (data[i] != 'x')
            abort();
}

static pthread_barrier_t confined;

static void *wait_under_other_filter(void *unused)
{
    forbid(SYS_socketpair, false);
    pthread_barrier_wait(&confined);
    await_input();
    return unused;
}

static char bytes[4096];
static int sockets[2];
static volatile int may_return;

static void *drain_after_input(void *unused)
{
    await_input();
    may_return = 1;
    while (read(sockets[1], bytes, sizeof bytes) > 0) {
    }
    return unused;
}

/* Shrinks the buffer, and fills it with messages of this size. */
static void fill_socket(size_t size)
{
    setsockopt(sockets[0], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int));
    while (send(sockets[0], bytes, size, MSG_DONTWAIT) > 0) {
    }
}

/* The kernel splits the write in two, and there is room for the first half. */
static void wait_in_small_write(void)
{
    enum { PART_BYTES = 2000 };
    pthread_t thread;
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    fill_socket(PART_BYTES);
    if (read(sockets[1], bytes, PART_BYTES) != PART_BYTES ||
        pthread_create(&thread, NULL, drain_after_input, NULL) ||
        write(sockets[0], bytes, sizeof bytes) != sizeof bytes)
        abort();
    close(sockets[0]);
    pthread_join(thread, NULL);
}

static void wait_in_lingering_close(void)
{
    struct sockaddr_in place = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *address = (struct sockaddr *)&place;
    socklen_t size = sizeof place;
    pthread_t thread;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    sockets[0] = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &(int){1}, sizeof(int));
    if (bind(listener, address, size) || listen(listener, 1) ||
        getsockname(listener, address, &size) || connect(sockets[0], address, size))
        abort();
    sockets[1] = accept(listener, NULL, NULL);
    fill_socket(sizeof bytes);
    setsockopt(sockets[0], SOL_SOCKET, SO_LINGER, &(struct linger){1, 1000}, sizeof(struct linger));
    if (pthread_create(&thread, NULL, drain_after_input, NULL) || close(sockets[0]) || !may_return)
        abort();
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    const char *kind = argv[argc - 1];
    char local[DATA_BYTES + STACK_BYTES];
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (!strcmp(kind, "local-stack")) {
        wait_in_coroutine(local);
    } else if (!strcmp(kind, "mapped-stack")) {
        wait_in_coroutine(
            mmap(NULL, sizeof local, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    } else if (!strcmp(kind, "small-write")) {
        wait_in_small_write();
    } else if (!strcmp(kind, "close")) {
        wait_in_lingering_close();
    } else if (!strcmp(kind, "no-restart")) {
        forbid(SYS_restart_syscall, false);
        await_input();
    } else {
        pthread_barrier_init(&confined, NULL, 2);
        pthread_create(&thread, NULL, wait_under_other_filter, NULL);
        forbid(SYS_reboot, false);
        pthread_barrier_wait(&confined);
        pthread_join(thread, NULL);
    }
    puts("sound");
    fflush(stdout);
    while (getchar() != EOF) {
    }
}
