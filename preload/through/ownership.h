/* Whose code a return address lies in. Async-signal-safe; errno and vector registers are kept. */
#ifndef CPROF_PRELOAD_THROUGH_OWNERSHIP_H
#define CPROF_PRELOAD_THROUGH_OWNERSHIP_H

#include <stdbool.h>
#include <stdint.h>

enum owner {
    OWNER_USER,
    OWNER_LIBRARY, /* a runtime, a standard library or a wrapper that CPROF_THROUGH names */
    OWNER_CPROF,
};

/* The first address in a module may read its file; later ones make no system call. */
enum owner ownership_of(uintptr_t code);

/* Whether it lies in a module that ownership_of() has met, and that is still there. */
bool ownership_is_loaded(uintptr_t code);

/* Call when a module has been unloaded. */
void ownership_modules_changed(void);

#endif
