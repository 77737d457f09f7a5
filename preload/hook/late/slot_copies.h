/* A module that both calls a function and takes its address has one GOT slot for both. During an
 * attachment that slot must keep its value, since the program may compare it with pointers from
 * before. So the instructions that call through it are aimed at a copy. For use during a visit. */
#ifndef CPROF_PRELOAD_HOOK_LATE_SLOT_COPIES_H
#define CPROF_PRELOAD_HOOK_LATE_SLOT_COPIES_H

#include "preload/hook/modules/module.h"

/* Has the calls through a slot go to `target`. address_is_called() must have said yes to it. */
void slot_copies_add(const struct module *module, void *const *slot, const void *target);

/* Changes the module's code for the slots that were added; call it before the next module's turn.
 * A call that cannot be changed stays as it is, so the caller notes a gap in any case. */
void slot_copies_apply(const struct module *module);

#endif
