/* Built with -O2, so that each function here ends in a tail call. */
#include <dlfcn.h>

#include "work.h"

int (*const relay_table[2])(int) = {work_other, work_known};

int relay_bounce(int count)
{
    return work_bounce(count);
}

int relay_step(int value)
{
    return work_step(value);
}

void *relay_open(const char *name)
{
    return dlopen(name, RTLD_NOW);
}

void *relay_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}
