/* fills_profile [confined]: a child looks for many paths, and then its parent for the same ones. */
#include <stdio.h>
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

int main(int count, char **arguments)
{
    (void)arguments;
    int status = 0;
    if (count > 1)
        forbid(SYS_mremap, false);
    if (fork())
        wait(&status);
    look_for_paths();
    return status != 0;
}
