#include "tests/hazards/hazard.h"

__attribute__((constructor)) static void load(void)
{
    in_thread(mark_routine);
}
