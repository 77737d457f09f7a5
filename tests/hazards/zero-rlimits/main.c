#include <sys/resource.h>

#include "tests/hazards/hazard.h"

static const int resources[] = {RLIMIT_NOFILE, RLIMIT_FSIZE,   RLIMIT_NPROC,
                                RLIMIT_AS,     RLIMIT_MEMLOCK, RLIMIT_DATA};
enum { RESOURCES = sizeof resources / sizeof *resources };
static int chosen;

static void forbid(int resource)
{
    if (setrlimit(resource, &(struct rlimit){0, 0}))
        abort();
}

/* The limit comes before the child's first call, so nothing was prepared on its behalf. */
static void confined(void)
{
    forbid(resources[chosen]);
    mark();
    mark();
}

int main(void)
{
    for (chosen = 0; chosen < RESOURCES; chosen++)
        in_child("confined", confined);
    for (int i = 0; i < RESOURCES; i++)
        forbid(resources[i]);
    mark();
    return 0;
}
