/* Writing the jump at a function's start. For use during a visit. */
#ifndef CPROF_PRELOAD_HOOK_INSIDE_JUMP_H
#define CPROF_PRELOAD_HOOK_INSIDE_JUMP_H

#include "preload/arch/moved.h"
#include "preload/hook/modules/module.h"

/* Returns why the jump cannot be written just now, or NULL. `has_run` says that some of the
 * module's code may have run, and so may be running. */
const char *jump_obstacle(const struct module *module, const struct plan_function *function,
                          bool has_run);

/* Leads an entry's function to it. False if the system forbids that. */
bool jump_write(const struct module *module, const struct moved_entry *entry);

#endif
