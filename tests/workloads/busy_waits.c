/* busy_waits ROUNDS: waits in every way, each time for something that a second thread soon
 * provides, and computes in between. Prints how many waits it made, and how many were cut short. */
#include <errno.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BLOCK_BYTES = 256 << 10, BRIEF_NS = 1000 };

static const struct timespec brief = {0, BRIEF_NS};
static int pair[2], poller, ring = -1;
static char block[BLOCK_BYTES];
static sigset_t no_signals;

static void *echo(void *argument)
{
    static char bytes[BLOCK_BYTES];
    while (recv(pair[1], bytes, sizeof bytes, MSG_WAITALL) == sizeof bytes)
        if (write(pair[1], bytes, sizeof bytes) != sizeof bytes)
            abort();
    return argument;
}

static bool exchange(void)
{
    return write(pair[0], block, sizeof block) == sizeof block &&
           recv(pair[0], block, sizeof block, MSG_WAITALL) == sizeof block;
}

static bool by_nanosleep(void)
{
    return !nanosleep(&brief, NULL);
}

static bool by_ppoll(void)
{
    return !ppoll(&(struct pollfd){pair[0], POLLIN, 0}, 1, &brief, &no_signals);
}

static bool by_select(void)
{
    return !select(0, NULL, NULL, NULL, &(struct timeval){0, 1});
}

static bool by_epoll(void)
{
    struct epoll_event event;
    return !epoll_pwait2(poller, &event, 1, &brief, NULL) || errno == ENOSYS;
}

static bool by_signal(void)
{
    sigset_t all;
    sigfillset(&all);
    return sigtimedwait(&all, NULL, &brief) < 0 && errno == EAGAIN;
}

static bool by_futex(void)
{
    return syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &brief) < 0 && errno == ETIMEDOUT;
}

static bool by_semaphore(void)
{
    sem_t semaphore;
    struct timespec now;
    sem_init(&semaphore, 0, 0);
    clock_gettime(CLOCK_REALTIME, &now);
    now.tv_nsec += now.tv_nsec < 999000000 ? 4 * BRIEF_NS : 0;
    return sem_timedwait(&semaphore, &now) && errno == ETIMEDOUT;
}

/* Any signal cuts this short, though it never sleeps. */
static bool by_zeros(void)
{
    static FILE *zeros;
    zeros = zeros ?: fopen("/dev/zero", "r");
    return read(fileno(zeros), block, sizeof block) == sizeof block;
}

static bool by_ring(void)
{
    struct io_uring_getevents_arg argument = {.ts = (uintptr_t)&brief};
    return ring < 0 ||
           syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                   &argument, sizeof argument) >= 0 ||
           errno != EINTR;
}

int main(int argc, char **argv)
{
    static bool (*const waits[])(void) = {exchange, by_nanosleep, by_ppoll, by_select,
                                          by_epoll, by_signal,    by_futex, by_semaphore,
                                          by_zeros, by_ring};
    pthread_t thread;
    prctl(PR_SET_TIMERSLACK, 1);
    sigemptyset(&no_signals);
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    poller = epoll_create1(0);
    ring = (int)syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){0});
    pthread_create(&thread, NULL, echo, NULL);
    long made = 0, cut = 0;
    for (long rounds = argc > 1 ? atol(argv[1]) : 0; rounds--;) {
        for (size_t i = 0; i < sizeof waits / sizeof *waits; i++, made++) {
            errno = 0;
            if (!waits[i]()) {
                fprintf(stderr, "wait %zu: %m\n", i);
                cut++;
            }
        }
    }
    printf("%ld waits, %ld cut short\n", made, cut);
    return 0;
}
