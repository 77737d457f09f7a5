/* Changing a module's code as its plan says. For use during a visit. */
#ifndef CPROF_PRELOAD_HOOK_INSIDE_APPLY_H
#define CPROF_PRELOAD_HOOK_INSIDE_APPLY_H

#include "preload/hook/inside/fetch.h"

/* Returns why none of its functions can be timed, or NULL. Each single one that is left alone gets
 * a gap here. `has_run` is as in preload/hook/inside/jump.h. */
const char *apply_plan(struct module *module, const struct plan *plan, bool has_run);

#endif
