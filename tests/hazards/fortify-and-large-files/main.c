/* Sizes and flags are hidden from the compiler, so the checked entry points are used. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int one = 1, four = 4, too_many = 64, read_only = O_RDONLY;

int main(void)
{
    const off_t far = 5LL << 30;
    char buf[8] = "";
    int pair[2], status = -1;

    int out = open("sparse.tmp", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    int in = open("sparse.tmp", read_only);
    unlink("sparse.tmp");
    if (pwrite(out, "deep", 4, far) != 4 || pread(in, buf, four, far) != 4)
        return 1;
    printf("pread: %s, size %lld\n", buf, (long long)lseek(in, 0, SEEK_END));

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) || send(pair[0], "ping!", 5, 0) != 5)
        return 2;
    struct pollfd watch[1] = {{.fd = pair[1], .events = POLLIN}};
    printf("poll: %d\n", poll(watch, one, 0));
    printf("recv: %zd %s\n", recv(pair[1], buf, four, 0), buf);

    fflush(stdout);
    if (fork() == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        close(2);
        /* Only one byte is waiting, so nothing would overflow even without the check. */
        _exit(read(pair[1], buf, too_many));
    }
    wait(&status);
    printf("oversized read aborted: %d\n", WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    return 0;
}
