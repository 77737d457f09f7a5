/* Acts like a daemon, then like a filter that closes its standard streams on the way out. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/hazards/hazard.h"

enum { TOP = 1024 };

static void close_streams(void)
{
    fclose(stdout);
    fclose(stderr);
    /* These take the numbers 1 and 2. */
    open("data.tmp", O_WRONLY | O_APPEND);
    open("data.tmp", O_WRONLY | O_APPEND);
}

static int fresh_image(void)
{
    int closed = 0, moved = 0;
    hazard_step(0);
    int fd = open("data.tmp", O_WRONLY | O_APPEND);
    printf("first descriptor: %d\n", fd);
    close(fd);
    for (int i = 3; i < TOP; i++)
        closed += close(i) == 0;
    printf("descriptors not ours: %d\n", closed);
    hazard_step(0);
    fd = open("data.tmp", O_WRONLY | O_APPEND);
    for (int i = 3; i < TOP; i++)
        moved += dup2(fd, i) == i;
    printf("numbers taken over: %d\n", moved);
    hazard_step(0);
    atexit(close_streams);
    return write(fd, "payload", 7) != 7;
}

int main(int argc, char **argv)
{
    struct stat st;
    int status = -1;
    if (argc > 1)
        return fresh_image();
    close(open("data.tmp", O_WRONLY | O_CREAT | O_TRUNC, 0600));
    pid_t pid = fork();
    if (pid == 0) {
        dup2(open("/dev/null", O_RDONLY), 0);
        closefrom(3);
        execl("/proc/self/exe", argv[0], "daemon", NULL);
        _exit(99);
    }
    waitpid(pid, &status, 0);
    stat("data.tmp", &st);
    printf("status=%#x file size=%ld\n", status, (long)st.st_size);
    return unlink("data.tmp");
}
