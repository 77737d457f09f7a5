/* Finding the library whose functions an adapter hides. It may have been loaded at any time and
 * with RTLD_LOCAL, where dlsym(RTLD_NEXT) would not see it. */
#ifndef CPROF_PRELOAD_ANNOTATE_FORWARD_H
#define CPROF_PRELOAD_ANNOTATE_FORWARD_H

#include <stdint.h>

#include "preload/arch/arch.h"
#include "preload/core/site.h"

/* What the last search found. All zeros to begin with. */
struct forward {
    void *function;
    uint32_t found_after;   /* site_unloads + 1 when `function` was found, else 0 */
    profile_ref absent_for; /* a module that called when there was none, and so needs none */
};

/* The first definition of `symbol` in a module after this library, or NULL. */
void *forward_search(struct forward *cache, const char *symbol, uintptr_t caller);

INLINE void *forward_find(struct forward *cache, const char *symbol, uintptr_t caller)
{
    /* Pairs with the release in forward_search(). */
    if (LIKELY(__atomic_load_n(&cache->found_after, __ATOMIC_ACQUIRE) ==
               __atomic_load_n(&site_unloads, __ATOMIC_RELAXED) + 1))
        return __atomic_load_n(&cache->function, __ATOMIC_RELAXED);
    return forward_search(cache, symbol, caller);
}

/* The hidden definition of the function in which this stands, which is `self`. */
#define FORWARD(self)                                                                              \
    ({                                                                                             \
        static struct forward cache;                                                               \
        (__typeof__(&self))forward_find(&cache, #self,                                             \
                                        arch_code_address(__builtin_return_address(0)));           \
    })

#endif
