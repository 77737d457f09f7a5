/* Waits 300 times in each of three ways on the descriptors that its argument spells: c for a
 * connection, l for its listener, e for an eventfd and p for a pipe. */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const struct sockaddr_un address = {AF_UNIX, "peer"};
static int listener;

static int make(char kind)
{
    int ends[2];
    if (kind == 'c') {
        int connection = socket(AF_UNIX, SOCK_STREAM, 0);
        return connect(connection, (const void *)&address, sizeof address) ? -1 : connection;
    }
    return kind == 'l' ? listener : kind == 'e' ? eventfd(0, 0) : pipe(ends) ? -1 : ends[0];
}

int main(int argc, char **argv)
{
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listener, (const void *)&address, sizeof address) || listen(listener, 8))
        return 1;
    struct pollfd polled[8];
    struct epoll_event event = {.events = EPOLLIN};
    fd_set all;
    FD_ZERO(&all);
    int count = 0, epoll = epoll_create1(0), gone = make('c');
    epoll_ctl(epoll, EPOLL_CTL_ADD, gone, &event);
    epoll_ctl(epoll, EPOLL_CTL_DEL, gone, &event);
    for (const char *kind = argv[argc - 1]; *kind; kind++, count++) {
        polled[count] = (struct pollfd){.fd = make(*kind), .events = POLLIN};
        epoll_ctl(epoll, EPOLL_CTL_ADD, polled[count].fd, &event);
        FD_SET(polled[count].fd, &all);
    }
    for (int i = 0; i < 300; i++) {
        fd_set set = all;
        poll(polled, (nfds_t)count, 0);
        select(64, &set, NULL, NULL, &(struct timeval){0});
        epoll_wait(epoll, &event, 1, 0);
    }
    void *volatile bad = (void *)8;
    return poll(bad, 1, 0) != -1 || select(1, bad, NULL, NULL, NULL) != -1 || errno != EFAULT;
}
