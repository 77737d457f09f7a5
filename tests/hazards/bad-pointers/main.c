#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define TRY(call) (errno = 0, show(#call, (long)(call)))

static void *volatile bad, *volatile null;
static char *unterminated;

static void show(const char *call, long result)
{
    int error = errno;
    printf("%s = %ld, errno %d\n", call, result, error);
}

static void paths(void)
{
    struct stat status;
    TRY(open(bad, O_RDONLY));
    TRY(open(null, O_RDONLY));
    TRY(open(unterminated, O_RDONLY));
    TRY(openat(AT_FDCWD, bad, O_RDONLY));
    /* The kernel rejects these flags and this mode before it reads the path. */
    TRY(openat(AT_FDCWD, bad, O_TMPFILE | O_RDONLY, 0));
    TRY(access(bad, -1));
    TRY(stat(bad, &status));
    TRY(stat("/", bad));
    TRY(rename("absent", bad));
    TRY(unlink(bad));
    TRY(mkdir(bad, 0700));
    TRY(chdir(bad));
    TRY(fopen(bad, "r"));
}

static void descriptors(void)
{
    int zero = open("/dev/zero", O_RDWR), fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    TRY(read(zero, bad, 1));
    TRY(readv(zero, bad, 1));
    TRY(writev(zero, bad, 1));
    TRY(pipe(bad));
    TRY(socketpair(AF_UNIX, SOCK_STREAM, 0, bad));
    TRY(connect(fd, bad, 16));
    TRY(bind(fd, bad, 16));
    TRY(bind(-1, bad, 16));
    TRY(sendto(fd, "x", 1, 0, bad, 16));
    TRY(sendmsg(fd, bad, 0));
    TRY(recvmsg(fd, bad, MSG_DONTWAIT));
    TRY(accept(-1, bad, bad));
    TRY(poll(bad, 1, 0));
    TRY(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, fd, bad));
}

static void processes(void)
{
    char *arguments[] = {"true", NULL};
    TRY(execve(bad, arguments, environ));
    TRY(execve("/bin/true", bad, environ));
    TRY(execve("/bin/true", arguments, bad));
    TRY(execve("/bin/true", arguments, (char *[]){bad, NULL}));
    TRY(nanosleep(bad, NULL));
    TRY(prctl(PR_SET_NAME, bad));
    TRY(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, bad));
}

int main(void)
{
    long page = sysconf(_SC_PAGESIZE);
    char *area = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(area, 'a', page);
    mprotect(area + page, page, PROT_NONE);
    bad = area + page;
    unterminated = area + page - 5;
    paths();
    descriptors();
    processes();
    TRY(access(area, F_OK));
    TRY(mmap(area, page, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == area);
    TRY(access(area, F_OK));
    return 0;
}
