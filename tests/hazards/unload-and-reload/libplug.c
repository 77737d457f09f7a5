#include "tests/hazards/hazard.h"

static int calls;

/* Returns 1 or 101 only if this copy of the library is fresh. */
int plug_run(void)
{
    fdatasync(-1);
#ifdef SIDE
    return 100 + hazard_side_step(calls++);
#else
    return hazard_step(calls++);
#endif
}
