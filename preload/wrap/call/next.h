/* Finding the real functions. Async-signal-safe, but for next_resolve_imports(). */
#ifndef CPROF_PRELOAD_WRAP_CALL_NEXT_H
#define CPROF_PRELOAD_WRAP_CALL_NEXT_H

#include "common/format/catalog.h"
#include "preload/profile/op.h"
#include "preload/sys/elf.h"

/* The name of the function that a row's wrapper calls. */
const char *next_name(enum catalog_id symbol);

/* Asks the loader for every row that a loaded module imports, unless a second thread could hold its
 * lock. Call it from the constructor, and only if no dlerror can be pending. */
void next_resolve_imports(void);

/* The real function for programs that bind to the version in old_versions.def. */
void *next_of_old(enum catalog_id symbol);

/* The file name of the module that has the real function, or NULL. */
const char *next_library(enum catalog_id symbol);

/* Looks a symbol up without the loader, and stores it in op_definitions. */
void *next_resolve(enum catalog_id symbol);

INLINE void *next_of(enum catalog_id symbol)
{
    void *next = __atomic_load_n(&op_definitions[symbol], __ATOMIC_RELAXED);
    return LIKELY(next) ? next : next_resolve(symbol);
}

#endif
