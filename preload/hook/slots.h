/* The relocated words through which modules reach each other's functions. */
#ifndef CPROF_PRELOAD_HOOK_SLOTS_H
#define CPROF_PRELOAD_HOOK_SLOTS_H

#include <stdbool.h>

/* Hooks the fresh modules, during a visit. `in_time` says that their constructors have not run. */
void slots_hook_fresh(bool in_time);

#endif
