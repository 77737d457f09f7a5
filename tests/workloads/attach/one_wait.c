/* Makes one wait of the kind that its argument names, which lasts until there is input, or SIGUSR1.
 * Says how that ended, and whether errno, dlerror, the signal mask and stack are as before. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LONG_S = 1000 };

static volatile sig_atomic_t signals;

static void count(int number)
{
    signals += number == SIGUSR1;
}

/* For waits that only the signal may end. */
static int by_signal(int result)
{
    if (result == -1 && errno == EINTR && signals == 1) {
        errno = EDOM;
        return 1;
    }
    return -1;
}

static void read_in_handler(int number)
{
    signals = (sig_atomic_t)read(0, &number, 1);
}

static int wait_once(const char *kind, int poller, const sigset_t *blocked)
{
    struct timespec long_time = {LONG_S, 0};
    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    if (!strcmp(kind, "epoll_wait"))
        return epoll_wait(poller, &event, 1, -1);
    if (!strcmp(kind, "poll"))
        return poll(&(struct pollfd){.events = POLLIN}, 1, LONG_S * 1000);
    if (!strcmp(kind, "bare_futex"))
        return by_signal((int)syscall(SYS_futex, &(int){0}, FUTEX_WAIT, 0, &long_time));
    if (!strcmp(kind, "select")) {
        fd_set input = {0};
        FD_SET(0, &input);
        return select(1, &input, NULL, NULL, &(struct timeval){LONG_S, 0});
    }
    if (!strcmp(kind, "sigwaitinfo"))
        return sigwaitinfo(blocked, NULL) == SIGUSR2;
    if (!strcmp(kind, "nanosleep"))
        return by_signal(nanosleep(&long_time, NULL));
    if (!strcmp(kind, "sigsuspend"))
        return by_signal(sigsuspend(&none));
    if (!strcmp(kind, "sem_timedwait")) {
        sem_t semaphore;
        sem_init(&semaphore, 0, 0);
        long_time.tv_sec += time(NULL);
        return by_signal(sem_timedwait(&semaphore, &long_time));
    }
    if (!strcmp(kind, "handler")) {
        signal(SIGALRM, read_in_handler);
        kill(getpid(), SIGALRM);
        return signals;
    }
    return (int)read(0, &event, 1);
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    int poller = epoll_create1(0);
    epoll_ctl(poller, EPOLL_CTL_ADD, 0, &(struct epoll_event){.events = EPOLLIN});
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count}, NULL);
    sigset_t blocked = {0}, later = {0};
    sigaddset(&blocked, SIGUSR2);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    static char room[1 << 16];
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
    sigaltstack(&stack, NULL);
    puts("ready");
    fflush(stdout);
    dlopen("/no/such/library", RTLD_NOW);
    errno = EDOM;
    int result = wait_once(argv[argc - 1], poller, &blocked), error = errno;
    const char *message = dlerror();
    sigprocmask(SIG_SETMASK, NULL, &later);
    sigaltstack(NULL, &stack);
    printf("result %d, errno %s, dlerror %s, mask %s, stack %s\n", result,
           error == EDOM ? "kept" : strerror(error),
           message && strstr(message, "/no/such/library") ? "kept" : "lost",
           memcmp(&blocked, &later, 8) ? "lost" : "kept", stack.ss_sp == room ? "kept" : "lost");
}
