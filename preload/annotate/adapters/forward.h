/* Finding the library whose functions an adapter hides. It may have been loaded at any time and
 * with RTLD_LOCAL, where dlsym(RTLD_NEXT) would not see it. */
#ifndef CPROF_PRELOAD_ANNOTATE_ADAPTERS_FORWARD_H
#define CPROF_PRELOAD_ANNOTATE_ADAPTERS_FORWARD_H

#include <stdint.h>

#include "preload/arch/arch.h"
#include "preload/profile/site.h"

/* What the last search found. All zeros to begin with. */
struct forward {
    void *function;
    uint32_t found_after;   /* site_unloads + 1 when `function` was found, else 0 */
    uint64_t absent_at;     /* forward_stamp() of the latest call that found none */
    profile_ref absent_for; /* a module that called when there was none, and so needs none */
};

/* The first definition of `symbol` in a module after this library, or NULL. */
void *forward_search(struct forward *cache, const char *symbol, uintptr_t caller);

INLINE uint64_t forward_stamp(uintptr_t caller, uint32_t unloads)
{
    return caller ^ (uint64_t)unloads << 48;
}

INLINE void *forward_find(struct forward *cache, const char *symbol, uintptr_t caller)
{
    uint32_t unloads = __atomic_load_n(&site_unloads, __ATOMIC_RELAXED);
    /* Pairs with the release in forward_search(). */
    if (LIKELY(__atomic_load_n(&cache->found_after, __ATOMIC_ACQUIRE) == unloads + 1))
        return __atomic_load_n(&cache->function, __ATOMIC_RELAXED);
    if (__atomic_load_n(&cache->absent_at, __ATOMIC_RELAXED) == forward_stamp(caller, unloads))
        return NULL;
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
