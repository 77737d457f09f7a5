/* Obeys lines of the form "WHAT COUNT" on stdin, and answers each with "ok". Every unit of work
 * makes exactly one call to fdatasync. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void call(void)
{
    fdatasync(-1);
}

/* A name never used before, which the profile has to make room for. */
static void path(void)
{
    static long serial;
    char name[100];
    snprintf(name, sizeof name, "/absent/%d/a-name-long-enough-to-fill-pages-%ld", getpid(),
             serial++);
    access(name, F_OK);
    call();
}

static void *thread_routine(void *argument)
{
    call();
    return argument;
}

static void thread(void)
{
    pthread_t id;
    if (pthread_create(&id, NULL, thread_routine, NULL) || pthread_join(id, NULL))
        abort();
}

static void in_child(void (*body)(void))
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        body();
        _exit(0);
    }
    if (waitpid(child, &status, 0) != child || status != 0)
        abort();
}

static void forked(void)
{
    in_child(call);
}

static void run_again(void)
{
    execl("/proc/self/exe", "churn", "once", NULL);
    abort();
}

static void executed(void)
{
    in_child(run_again);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*unit)(void);
    } kinds[] = {{"calls", call},
                 {"paths", path},
                 {"threads", thread},
                 {"forks", forked},
                 {"execs", executed}};
    char what[16];
    long count;

    if (argc > 1 && strcmp(argv[1], "once") == 0) {
        call();
        return 0;
    }
    while (scanf("%15s %ld", what, &count) == 2) {
        for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
            for (long done = 0; strcmp(kinds[i].name, what) == 0 && done < count; done++)
                kinds[i].unit();
        puts("ok");
        fflush(stdout);
    }
    return 0;
}
