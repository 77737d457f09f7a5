/* The user's frame for a call that library code made.
 *
 * No record has a library's return address as its key, so such a call misses the lane's index, and
 * no other call pays anything. It is then looked up under a key that stands for all the return
 * addresses up to the user's. A door has nothing to do for this: record_for() does it.
 *
 * These read the stack of the call, which must still be open, and must run on that stack unless
 * they say otherwise. Async-signal-safe; errno and the vector registers are kept. */
#ifndef CPROF_PRELOAD_THROUGH_THROUGH_H
#define CPROF_PRELOAD_THROUGH_THROUGH_H

#include <stdbool.h>
#include <stdint.h>

#include "common/format/format.h"
#include "preload/arch/arch.h"

struct through {
    uint64_t key;    /* 0 if the call's own return address is the user's */
    uintptr_t frame; /* the frame pointer at the call; 0 if the walk did not need it */
};

/* `site` is the call's return address, and `position` its ARCH_CALL_POSITION(). */
struct through through_find(uintptr_t site, uintptr_t position);

/* The same key, or 0 if some frame on the way has not been met yet. `frame` may be 0, or else is
 * the frame pointer at the call. */
uint64_t through_find_known(uintptr_t site, uintptr_t position, uintptr_t frame);

/* That frame pointer, if the current function was reached by jumps alone; else 0. A frame record
 * starts with the caller's. */
#define THROUGH_FRAME(position)                                                                    \
    (ARCH_CALL_POSITION() == (position) ? *(const uintptr_t *)__builtin_frame_address(0) : 0)

/* The profile_site for what through_find() gave, or 0 if the profile is full. It may run on a side
 * stack. */
profile_ref through_site(uintptr_t site, uintptr_t position, const struct through *through);

/* The return address that a record's key_site was made for, be it a key or not. 0 for a line of
 * Python's that was made while there was no log and no observer. */
uintptr_t through_return_address(uint64_t key_site);

/* Call when a module has been unloaded. */
void through_modules_changed(void);

#endif
