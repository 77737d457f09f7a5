/* With CPROF_HEAP, the malloc family's wrappers call these stand-ins as their real functions. So
 * without it they do nothing more, and with it blocks are followed whatever is being recorded. */
#ifndef CPROF_PRELOAD_WRAP_BLOCKS_ALLOCATOR_H
#define CPROF_PRELOAD_WRAP_BLOCKS_ALLOCATOR_H

#include <stdbool.h>
#include <stdint.h>

/* Puts the stand-ins in place, the first time. The runtime is ready. */
void allocator_follow(void);

/* Whether an address lies in the module that defines malloc. */
bool allocator_has_code(uintptr_t address);

#endif
