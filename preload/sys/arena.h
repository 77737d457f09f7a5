/* Private memory that does not come from the program's allocator. */
#ifndef CPROF_PRELOAD_SYS_ARENA_H
#define CPROF_PRELOAD_SYS_ARENA_H

#include <stddef.h>

/* Zeroed, aligned to 16 bytes (to 64 when the size is a multiple of that), and never freed. NULL
 * when memory is out. Lock-free and async-signal-safe. A forked child inherits its contents. */
void *arena_claim(size_t size);

/* The block that the pointer at `slot` names, claimed now if that is still NULL. */
void *arena_once(void *slot, size_t size);

/* The same, but NULL if nobody has claimed it. */
static inline void *arena_peek(const void *slot)
{
    /* Pairs with the release in arena_once(). */
    return __atomic_load_n((void *const *)slot, __ATOMIC_ACQUIRE);
}

/* Zeroed pages of their own, which munmap gives back, or NULL. */
void *arena_map(size_t size);

/* A NUL-terminated copy, or NULL. */
char *arena_copy(const char *bytes, size_t size);

/* Makes room for `size` more bytes now, for when mmap may no longer be allowed. */
void arena_reserve(size_t size);

#endif
