/* A known scene for exports to show. usage: scene NAME [hang]
 * NAME becomes a file, a sample, a task and its domain. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "cprof.h"

static void *help(void *unused)
{
    pthread_setname_np(pthread_self(), "<b>\"helper\"");
    for (int i = 0; i < 5; i++)
        access("missing", F_OK);
    return unused;
}

static void save(int fd)
{
    CPROF_SCOPE("save");
    for (int i = 0; i < 4; i++)
        if (write(fd, "0123456789", 10) != 10)
            _exit(1);
    usleep(2000);
}

/* The second task begins inside the first and outlasts it. */
static void overlap(const char *name)
{
    cprof_domain *first = cprof_domain_create(name), *second = cprof_domain_create("net");
    cprof_task_begin(first, cprof_name_create(name));
    usleep(100);
    cprof_task_begin(second, cprof_name_create("fetch"));
    cprof_task_end(first);
    usleep(100);
    cprof_task_end(second);
}

int main(int argc, char **argv)
{
    int fd = open(argv[1], O_WRONLY | O_CREAT, 0600);
    pthread_t helper;
    pthread_create(&helper, NULL, help, NULL);
    pthread_join(helper, NULL);
    for (int frame = 0; frame < 3; frame++) {
        cprof_frame_begin();
        cprof_sample_begin(argv[1]);
        save(fd);
        cprof_sample_end();
        cprof_frame_end();
    }
    overlap(argv[1]);
    if (argc > 2) {
        CPROF_SCOPE("listen");
        char byte;
        return (int)read(STDIN_FILENO, &byte, 1);
    }
    return 0;
}
