/* A visit: work on the modules under the loader's lock, after bringing their list up to date. */
#ifndef CPROF_PRELOAD_HOOK_VISIT_H
#define CPROF_PRELOAD_HOOK_VISIT_H

#include <stdbool.h>

/* Runs `work` while no module can be unmapped and no other thread is visiting, with the list up to
 * date. `mode` is that of the dlopen which brought any new modules. Keeps errno and dlerror. */
void modules_visit(int mode, void (*work)(void *context), void *context);

/* Fixes which modules came with the program: those loaded at the first call. */
void modules_note_startup(void);

/* Whether any was loaded since. Needs no visit, and is async-signal-safe. */
bool modules_grew(void);

/* The next module that came with the program, or NULL. Needs no visit. */
const struct module *modules_next_permanent(const struct module *module);

#endif
