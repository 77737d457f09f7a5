/* Private memory that does not come from the program's allocator. */
#ifndef CPROF_PRELOAD_SYS_ARENA_H
#define CPROF_PRELOAD_SYS_ARENA_H

#include <stddef.h>

/* Zeroed, aligned to 16 bytes (to 64 when the size is a multiple of that), and never freed. NULL
 * when memory is out. Lock-free and async-signal-safe. A forked child inherits its contents. */
void *arena_claim(size_t size);

/* Gets the pages of a block that will be used all over in one system call. Else each would cost a
 * fault, and a second if it is read before it is written. The contents stay. */
void arena_populate(void *block, size_t size);

/* Both of the above. */
void *arena_claim_dense(size_t size);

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
