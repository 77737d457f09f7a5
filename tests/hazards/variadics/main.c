#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "tests/hazards/hazard.h"

#define PAIRS 1, .5, 2, 1.5, 3, 2.5, 4, 3.5, 5, 4.5, 6, 5.5, 7, 6.5, 8, 7.5, 9, 8.5, 10, 9.5
#define PAIRS_FORMAT "%d %g %d %g %d %g %d %g %d %g %d %g %d %g %d %g %d %g %d %g"

double sum_mixed(int pairs, ...);

static void show_mode(const char *how, int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    printf("%s: mode %o\n", how, status.st_mode & 0777);
}

static void descriptors(void)
{
    umask(0);
    int fd = open("one", O_CREAT | O_RDWR, 0641), ends[2], waiting = 0;
    show_mode("open", fd);
    show_mode("openat", openat(AT_FDCWD, "two", O_CREAT | O_RDWR, 0604));
    show_mode("unnamed", open(".", O_TMPFILE | O_RDWR, 0460));

    struct flock range = {.l_type = F_WRLCK};
    printf("copy: %d\n", fcntl(fd, F_DUPFD, 77));
    printf("lock: %d\n", fcntl(fd, F_GETLK, &range) == 0 && range.l_type == F_UNLCK);
    if (pipe(ends) || write(ends[1], "abc", 3) != 3 || ioctl(ends[0], FIONREAD, &waiting))
        abort();
    printf("waiting: %d\n", waiting);
}

static void mappings(void)
{
    long page = sysconf(_SC_PAGESIZE);
    char *area = (char *)syscall(SYS_mmap, NULL, 2 * page, (long)PROT_READ,
                                 (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
    char *moved = mremap(area, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, area + page);
    printf("moved where asked: %d\n", moved == area + page);
}

static void echo(void)
{
    char *environment[] = {"LAST=end", NULL};
    execle("/bin/sh", "sh", "-c", "echo $* $LAST", "0", "1", "2", "3", "4", "5", "6", "7", "8",
           NULL, environment);
    abort();
}

int main(void)
{
    char text[200];
    printf("sum: %g\n", sum_mixed(10, PAIRS));
    snprintf(text, sizeof text, PAIRS_FORMAT, PAIRS);
    fprintf(stdout, PAIRS_FORMAT " %Lg\n%s\n", PAIRS, 1.25L, text);
    prctl(PR_SET_NAME, "renamed");
    prctl(PR_GET_NAME, text);
    puts(text);
    descriptors();
    mappings();
    in_child("execle", echo);
    return 0;
}
