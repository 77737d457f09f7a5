/* The program's anonymous mappings. Unlike blocks they can be freed in part, so they are kept as
 * ranges, under a lock: each change comes with a system call anyway. Call these on a side stack,
 * where no signal handler can stop the lock's holder. */
#ifndef CPROF_PRELOAD_HEAP_MAPPINGS_H
#define CPROF_PRELOAD_HEAP_MAPPINGS_H

#include "preload/heap/state.h"

struct mapping_range {
    uintptr_t start, end;
    profile_ref owner;
    bool is_block; /* of the pieces of one mapping, one counts as its block */
};

/* Whether there are none. This one may be called anywhere. */
bool mappings_are_empty(void);

/* Lists a range that overlaps no other, or returns false if memory is out. */
bool mappings_add(const struct mapping_range *range);

/* Removes what is listed between two addresses, and counts it out. `self` may be NULL. */
void mappings_release(struct heap_lane *self, uintptr_t start, uintptr_t end);

/* Likewise, but counts nothing and gives the part of the one range that holds `start`. Its owner is
 * 0 if there is none. */
void mappings_take(uintptr_t start, uintptr_t end, struct mapping_range *taken);

/* Call in a forked child. */
void mappings_forget_all(void);

#endif
