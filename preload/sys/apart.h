/* Addresses for cprof's own mappings. Left to itself, the kernel would fill a range that the
 * program has just unmapped, and may count on finding empty. Lock-free and async-signal-safe. */
#ifndef CPROF_PRELOAD_SYS_APART_H
#define CPROF_PRELOAD_SYS_APART_H

#include <stddef.h>
#include <stdint.h>

/* Zeroed private pages far below those that the program is being given, or NULL. */
void *apart_map(size_t size);

/* Further below, where the profile has room to grow; 0 if there is no such place. */
uintptr_t apart_profile_place(void);

#endif
