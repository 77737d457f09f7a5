/* Memory that a jump can reach from anywhere in a range of code. */
#ifndef CPROF_PRELOAD_HOOK_INSIDE_NEARBY_H
#define CPROF_PRELOAD_HOOK_INSIDE_NEARBY_H

#include "preload/hook/modules/module.h"

/* Writable pages near the module's code from `first` to `last`, or NULL. */
void *nearby_map(const struct module *module, uintptr_t first, uintptr_t last, size_t bytes);

#endif
