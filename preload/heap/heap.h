/* Following each block from its allocation to its free, for CPROF_HEAP. The doors call this from
 * inside a call, around the real function. Async-signal-safe; errno is kept.
 *
 * A call is named by its op. Its record is the innermost open one, if that has the same op. */
#ifndef CPROF_PRELOAD_HEAP_HEAP_H
#define CPROF_PRELOAD_HEAP_HEAP_H

#include "preload/heap/mappings.h"
#include "preload/heap/sampling.h"

/* Call once the process has its entry, if the settings ask for a heap: at the start, in a forked
 * child, and at the end. */
void heap_start(void);
void heap_forked(void);
void heap_finish(void);

/* Call for a new block that sampling_passes() did not let pass. */
void heap_allocated(uint32_t op, uintptr_t address, uint64_t size);

/* Call before the allocator gets any pointer back, if sampling_may_follow() it. */
void heap_freeing(uintptr_t address);

/* The same in two steps, for a call that may fail and leave the block as it was. */
struct block heap_withdraw(uintptr_t address);
void heap_settle(uintptr_t address, struct block block, bool is_freed);

/* Likewise for anonymous mappings. The addresses are those of pages. */
void heap_mapped(uint32_t op, uintptr_t start, uintptr_t end);
void heap_unmapping(uintptr_t start, uintptr_t end);
struct mapping_range heap_withdraw_range(uintptr_t start, uintptr_t end);
void heap_settle_range(struct mapping_range range, bool is_freed);

#endif
