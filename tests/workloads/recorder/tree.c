/* Process trees. Each process marks itself with fsync(-1), as often as the test expects. */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/recorder/cases.h"

static char *leaf_arguments[] = {"tree", "leaf", NULL};

static void mark(int times)
{
    while (times--)
        fsync(-1);
}

static void leaf(void)
{
    mark(1);
}

static void every_way(void)
{
    mark(100);
    if (fork() == 0) {
        mark(2);
        _exit(0);
    }
    if (vfork() == 0) {                        // NOLINT
        execv(getenv("SELF"), leaf_arguments); // NOLINT
        _exit(1);
    }
    MUST(!posix_spawn(NULL, getenv("SELF"), NULL, NULL, leaf_arguments, environ));
    MUST(!system("\"$SELF\" leaf"));
    MUST(!pclose(popen("\"$SELF\" leaf", "r")));
    while (wait(NULL) > 0) {
    }
}

static void unseen(void)
{
    char *empty[] = {NULL};
    MUST(!posix_spawn(NULL, getenv("SELF"), NULL, NULL, leaf_arguments, empty));
    MUST(!posix_spawn(NULL, getenv("STATIC"), NULL, NULL, leaf_arguments, environ));
    MUST(posix_spawn(NULL, "/no/such/program", NULL, NULL, leaf_arguments, environ));
    while (wait(NULL) > 0) {
    }
}

static void *named(void *gate)
{
    mark(3);
    pthread_barrier_wait(gate);
    pthread_barrier_wait(gate);
    return NULL;
}

static void threads(void)
{
    pthread_barrier_t gate;
    pthread_t other;
    mark(1);
    prctl(PR_SET_NAME, "boss");
    pthread_barrier_init(&gate, NULL, 2);
    pthread_create(&other, NULL, named, &gate);
    pthread_barrier_wait(&gate);
    pthread_setname_np(other, "helper");
    raise(SIGKILL);
}

static void close_stderr(void)
{
    close(2);
    MUST(open("taken", O_WRONLY | O_CREAT, 0600) == 2);
    mark(7);
}

static void closes_at_exit(void)
{
    atexit(close_stderr);
}

static void closes_stream(void)
{
    mark(7);
    fclose(stderr);
}

static void leaves_abruptly(void)
{
    mark(7);
    _exit(0);
}

static void logged(void)
{
    char secret[] = "hunter2";
    int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (int i = 0; i < 3; i++)
        MUST(write(fd, secret, 7) == 7);
    MUST(open("no\nsuch", O_RDONLY) < 0);
    fclose(fopen("/dev/null", "r"));
}

static void walks_environ(void)
{
    char **end = environ;
    while (*end)
        end++;
    const unsigned long *entry = (const unsigned long *)(end + 1);
    while (entry[0] && entry[0] != AT_PAGESZ)
        entry += 2;
    MUST(entry[1] == getauxval(AT_PAGESZ));
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {{"leaf", leaf},
                                              {"every-way", every_way},
                                              {"unseen", unseen},
                                              {"threads", threads},
                                              {"closes-early", close_stderr},
                                              {"closes-at-exit", closes_at_exit},
                                              {"closes-stream", closes_stream},
                                              {"leaves-abruptly", leaves_abruptly},
                                              {"logged", logged},
                                              {"walks-environ", walks_environ},
                                              {0}};
    return run_case(cases, argc, argv);
}
