/* Counting blocks in and out of their owners, and watching for the process's peak. The scheme is in
 * common/format/heap.h. Async-signal-safe. */
#ifndef CPROF_PRELOAD_HEAP_BLOCK_COUNTS_H
#define CPROF_PRELOAD_HEAP_BLOCK_COUNTS_H

#include "preload/heap/state.h"

/* This process's entry, or NULL while it follows no blocks. */
extern HIDDEN struct profile_heap *block_counts_heap;

/* Starts from nothing, in a new entry. block_counts_heap is NULL if the profile is full. */
void block_counts_start(enum heap_mode mode);

/* The lane's part, made if need be; NULL if memory is out. */
struct heap_lane *block_counts_join(struct lane *lane);

/* The calling thread's own owner has allocated blocks of `size` bytes each. */
void block_counts_add(struct heap_lane *self, profile_ref owner, uint64_t size,
                      struct heap_weight weight, uint64_t now_ticks);

/* Any owner's blocks have been freed. `self` may be NULL. */
void block_counts_remove(struct heap_lane *self, profile_ref owner, struct heap_weight weight,
                         bool is_temporary);

/* The process's live bytes, less what lanes have not yet announced. */
uint64_t block_counts_live_bytes(void);

/* Counts a block that could not be followed, and names the cause as a gap. */
void block_counts_miss(const char *cause);

#endif
