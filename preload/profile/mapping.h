/* Following refs into the mapped profile. Async-signal-safe.
 *
 * Every process of the tree can write anywhere in it, a worker that has dropped its privileges
 * included. So whatever is read from there is only a claim: at worst it spoils the counts. It must
 * not choose an address outside the mapping, the length of a loop, or a path or pid to act on. */
#ifndef CPROF_PRELOAD_PROFILE_MAPPING_H
#define CPROF_PRELOAD_PROFILE_MAPPING_H

#include "common/store/store.h"
#include "common/store/window.h"
#include "preload/sys/compiler.h"

/* Valid once the runtime has started. */
extern HIDDEN struct store mapping_store;

/* Private memory that stands in for any object whose ref leads out of the mapping. */
extern HIDDEN uint64_t mapping_decoy[STORE_TAIL_BYTES / sizeof(uint64_t)];

/* Reads a field once, so that the value which is checked is the one which is used. */
#define SHARED(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

/* Whether `size` bytes at `ref` lie in the mapping, which grows to follow other processes' claims.
 */
INLINE bool mapping_holds(profile_ref ref, uint64_t size)
{
    uint64_t end = (uint64_t)ref * PROFILE_REF_UNIT + size;
    return LIKELY(end <= mapping_store.mapped_bytes) || window_reach(&mapping_store, end);
}

/* The object at any ref. Its first STORE_TAIL_BYTES can be read and written. */
INLINE void *mapping_at(profile_ref ref)
{
    if (UNLIKELY(!mapping_holds(ref, STORE_TAIL_BYTES)))
        return mapping_decoy;
    return store_at(&mapping_store, ref);
}

static inline profile_ref mapping_ref(const void *object)
{
    return (profile_ref)((size_t)((const char *)object - (const char *)mapping_store.header) /
                         PROFILE_REF_UNIT);
}

/* The element after `ref` in a list that one thread pushes on. It is older, so no list can loop. */
INLINE profile_ref mapping_next(profile_ref ref, const profile_ref *link)
{
    profile_ref next = SHARED(*link);
    return next < ref ? next : 0;
}

/* There may be no NUL after the bytes. */
struct mapped_text {
    const char *bytes;
    size_t size;
};

/* The profile_text at a ref; empty for 0, or if it is longer than `most_bytes`. */
struct mapped_text mapping_text(profile_ref ref, size_t most_bytes);

/* Whether the profile is in its last eighth, which is kept for what matters most. */
static inline bool mapping_is_nearly_full(void)
{
    return SHARED(mapping_store.header->used_bytes) >
           mapping_store.limit_bytes - mapping_store.limit_bytes / 8;
}

#endif
