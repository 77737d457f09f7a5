/* Private memory that does not come from the program's allocator. */
#ifndef CPROF_PRELOAD_SYS_ARENA_H
#define CPROF_PRELOAD_SYS_ARENA_H

#include <stddef.h>

/* Zeroed, aligned to 16 bytes (to 64 when the size is a multiple of that), and never freed. NULL
 * when memory is out. Lock-free and async-signal-safe. A forked child inherits its contents. */
void *arena_claim(size_t size);

/* A NUL-terminated copy, or NULL. */
char *arena_copy(const char *bytes, size_t size);

/* Makes room for `size` more bytes now, for when mmap may no longer be allowed. */
void arena_reserve(size_t size);

#endif
