/* Work whose amount and speed the arguments set.
 * usage: paced [spin|sleep|tail|write|fail|malloc|names COUNT SIZE]... */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../sites.h"
#include "cprof.h"

static long cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void spin(long us)
{
    CPROF_SCOPE("spin");
    for (long end = cpu_us() + us; cpu_us() < end;)
        continue;
}

static void step(const char *what, long number, long size)
{
    static char bytes[4096];
    static int sink;
    if (!strcmp(what, "spin")) {
        spin(size);
    } else if (!strcmp(what, "sleep")) {
        usleep(size);
    } else if (!strcmp(what, "tail")) {
        usleep(number % 10 ? 100 : size);
    } else if (!strcmp(what, "write")) {
        sink = sink ? sink : open("/dev/null", O_WRONLY);
        if (write(sink, bytes, size) != size)
            exit(1);
    } else if (!strcmp(what, "fail")) {
        access("missing", F_OK);
    } else {
        snprintf(bytes, sizeof bytes, "row%ld", size + number);
        cprof_sample_begin(bytes);
        cprof_sample_end();
    }
}

static void repeat(const char *what, long count, long size)
{
    if (!strcmp(what, "malloc"))
        FROM_MANY_SITES(count, free(malloc(size)));
    else
        for (long number = 0; number < count; number++)
            step(what, number, size);
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 2 < argc; i += 3)
        repeat(argv[i], atol(argv[i + 1]), atol(argv[i + 2]));
    return 0;
}
