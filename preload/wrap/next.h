/* Finding the real functions. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NEXT_H
#define CPROF_PRELOAD_WRAP_NEXT_H

#include "common/catalog.h"
#include "preload/core/op.h"
#include "preload/sys/elf.h"

/* libc has no function for a futex. */
static inline const char *next_name(enum catalog_id symbol)
{
    return catalog_rows[symbol == CATALOG_futex_wait ? CATALOG_syscall : symbol].name;
}

/* Looks a symbol up and stores it in op_definitions. */
void *next_resolve(enum catalog_id symbol);

INLINE void *next_of(enum catalog_id symbol)
{
    void *next = __atomic_load_n(&op_definitions[symbol], __ATOMIC_RELAXED);
    return LIKELY(next) ? next : next_resolve(symbol);
}

#endif
