/* Calls work_step once as it is loaded, and once in plugin_run, which also allocates. */
#include <stdlib.h>

#include "work.h"

static int loaded;

__attribute__((constructor)) static void start(void)
{
    loaded = work_step(0);
}

int plugin_run(void)
{
    void *block;
    if (!posix_memalign(&block, 64, 100))
        free(block);
    return work_step(loaded);
}
