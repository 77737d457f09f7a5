/* dlopen, dlsym and their kin. The loader goes by their return address, so the exported entries
 * only look at a call and then jump. */
#ifndef CPROF_PRELOAD_HOOK_LOADER_H
#define CPROF_PRELOAD_HOOK_LOADER_H

#include <stdint.h>

/* Where a call to an ENTRY_ function goes on to, with its arguments unchanged. */
const void *loader_route(intptr_t entry, uintptr_t site, const uintptr_t arguments[3]);

#endif
