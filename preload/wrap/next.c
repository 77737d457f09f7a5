/* dlsym(RTLD_NEXT) cannot be called from a wrapper: it erases a pending dlerror(), takes the
 * loader's lock and may allocate. Calling it for the whole catalog at the start would add a seventh
 * to a short program's life. So its rule is applied here, on first use: the first definition among
 * the modules that follow this one. libc is one of them, so the search ends among the modules that
 * were loaded at the start, which never go. */
#include "preload/wrap/next.h"

void *next_resolve(enum catalog_id symbol)
{
    const char *library;
    void *next = elf_find_next(next_name(symbol), NULL, &library);
    __atomic_store_n(&op_definitions[symbol], next, __ATOMIC_RELAXED);
    return next;
}
