/* IO in which each file gets a number of bytes of its own, so that a wrong name shows. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/recorder/cases.h"

static char bytes[4096] = "secret contents";

static int create(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    MUST(fd >= 0);
    return fd;
}

static void put(int fd, int size)
{
    MUST(write(fd, bytes, size) == size);
}

static void lifetimes(void)
{
    int a = create("a"), copy = dup(a);
    close(a);
    int b = create("./b");
    MUST(b == a);
    put(copy, 1);
    put(b, 2);
    put(fcntl(copy, F_DUPFD, 2000 < sysconf(_SC_OPEN_MAX) ? 2000 : 900), 4);
    MUST(dup2(b, copy) == copy);
    put(copy, 8);

    syscall(SYS_close, b);
    MUST(eventfd(0, 0) == b);
    put(b, 8);
    closefrom(3);
    MUST(syscall(SYS_openat, AT_FDCWD, "raw", O_WRONLY | O_CREAT, 0600) == 3);
    put(3, 16);

    MUST(!mkdir("sub", 0700));
    int folder = open("sub/", O_RDONLY);
    put(openat(folder, "c", O_WRONLY | O_CREAT, 0600), 32);
    MUST(!chdir("sub"));
    put(create("d"), 64);
    put(create("../e"), 128);

    int moved = create("draft");
    put(moved, 256);
    MUST(!rename("draft", "final"));
    put(moved, 512);
    FILE *stream = fopen("f", "w");
    put(fileno(stream), 1024);
    MUST(freopen("g", "w", stream));
    put(fileno(stream), 2048);
    int carried = create("h");
    MUST(!rename("../sub", "../moved"));
    put(carried, 4096);
}

static void inherited(void)
{
    put(50, 4);
}

static void children(void)
{
    MUST(dup2(create("shared"), 50) == 50);
    put(50, 1);
    int other = create("other");
    if (vfork() == 0) {  // NOLINT
        dup2(other, 50); // NOLINT
        put(50, 8);
        _exit(0);
    }
    put(50, 16);
    if (fork() == 0) {
        put(50, 2);
        execl("/proc/self/exe", "files", "inherited", NULL);
    }
    while (wait(NULL) > 0) {
    }
}

static void connect_and_talk(int family, const void *address, socklen_t size, int listener)
{
    for (int i = 0; i < 3; i++) {
        int original = socket(family, SOCK_STREAM, 0), client = i ? original : dup(original);
        MUST(!connect(original, address, size));
        int served = accept(listener, NULL, NULL);
        MUST(send(client, bytes, 10, 0) == 10 && recv(served, bytes + 100, 10, 0) == 10);
        close(client);
        close(served);
    }
}

static void sockets(void)
{
    struct sockaddr_in in = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof in;
    int listener = socket(AF_INET, SOCK_STREAM, 0), ends[2];
    MUST(!bind(listener, (void *)&in, size) && !listen(listener, 4));
    MUST(!getsockname(listener, (void *)&in, &size));
    printf("%d\n", ntohs(in.sin_port));
    connect_and_talk(AF_INET, &in, size, listener);
    close(listener);
    MUST(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&in, size) < 0);

    struct sockaddr_un un = {.sun_family = AF_UNIX, .sun_path = "app.sock"};
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    MUST(!bind(listener, (void *)&un, sizeof un) && !listen(listener, 4));
    connect_and_talk(AF_UNIX, &un, sizeof un, listener);

    struct msghdr message = {&in, size, &(struct iovec){bytes, 5}, .msg_iovlen = 1};
    int sender = socket(AF_INET, SOCK_DGRAM, 0), receiver = socket(AF_INET, SOCK_DGRAM, 0);
    in.sin_port = 0;
    MUST(!bind(receiver, (void *)&in, size) && !getsockname(receiver, (void *)&in, &size));
    MUST(sendmsg(sender, &message, 0) == 5);
    printf("%d\n", ntohs(in.sin_port));

    MUST(!pipe2(ends, O_NONBLOCK));
    MUST(read(ends[0], bytes + 100, 1) < 0);
    put(ends[1], 7);
}

static void errors(void)
{
    struct addrinfo *found, numeric = {.ai_flags = AI_NUMERICHOST};
    void *block;
    for (int i = 0; i < 5; i++)
        MUST(open("missing/../absent", O_RDONLY) < 0);
    close(create("plain"));
    MUST(open("plain/child", O_RDONLY) < 0);
    MUST(execlp("./absent", "absent", NULL) && execlp("no such program", "absent", NULL));
    MUST(mkstemp((char[]){"absent/XXXXXX"}) < 0);
    MUST(posix_memalign(&block, 3, 8));
    MUST(getaddrinfo("not a number", NULL, &numeric, &found) == EAI_NONAME);
}

static void million_paths(void)
{
    char path[32];
    struct stat status;
    int late = -1;
    for (int i = 0; i < 1000000; i++) {
        snprintf(path, sizeof path, "/dev/null/%d", i);
        MUST(stat(path, &status) < 0);
        if (i == 900000)
            late = create("late");
        if (i >= 900000 && i % 10 == 0)
            MUST(stat("/dev/null/late", &status) < 0 && pwrite(late, bytes, 1, 0) == 1);
    }
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {{"lifetimes", lifetimes},
                                              {"children", children},
                                              {"inherited", inherited},
                                              {"sockets", sockets},
                                              {"errors", errors},
                                              {"million", million_paths},
                                              {0}};
    return run_case(cases, argc, argv);
}
