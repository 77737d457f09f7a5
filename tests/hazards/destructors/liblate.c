#include "tests/hazards/hazard.h"

__attribute__((destructor)) static void unload(void)
{
    mark();
    in_thread(mark_routine);
    puts("library destructor");
}
