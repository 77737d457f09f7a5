/* A child looks for many paths, and then its parent for the same ones.
 * Usage: fills_profile [confined | vast] */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tests/workloads/forbid.h"

static void look_for_paths(void)
{
    char path[400];
    for (int i = 0; i < 8000; i++) {
        snprintf(path, sizeof path, "/absent/%0200d/%0100d", i, i);
        if (!access(path, F_OK))
            abort();
    }
}

/* Half a terabyte, and then smaller pieces, which fill what is left between. */
static void reserve_addresses(void)
{
    for (size_t bytes = 4UL << 30; bytes >= 4096; bytes /= 32)
        for (int i = 0; i < 128; i++)
            if (mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
                abort();
}

int main(int count, char **arguments)
{
    int status = 0;
    if (count > 1 && !strcmp(arguments[1], "confined"))
        forbid(SYS_mremap, false);
    else if (count > 1)
        reserve_addresses();
    if (fork())
        wait(&status);
    look_for_paths();
    return status != 0;
}
