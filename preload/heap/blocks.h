/* The live blocks of this process, by address. It takes no lock: a block has one holder at a time,
 * so no two threads work on one address, provided that its entry goes before the allocator has it
 * back. Async-signal-safe. */
#ifndef CPROF_PRELOAD_HEAP_BLOCKS_H
#define CPROF_PRELOAD_HEAP_BLOCKS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/format/format.h"

enum { BLOCK_OWNER_ALIGN = 64, BLOCK_HINTS = 2048 };

struct block {
    uint64_t size;
    profile_ref owner; /* aligned to BLOCK_OWNER_ALIGN; 0 for no block */
};

/* Where one thread last found some addresses. Allocators hand the same few out again and again. */
struct block_hints {
    struct block_hint {
        uintptr_t address;
        uint64_t *slot;
    } entries[BLOCK_HINTS];
};

/* False if memory is out. */
bool blocks_start(void);

/* Empties the table, in a forked child. */
void blocks_forget_all(void);

/* False if the table cannot grow. *stale is the block that was still listed at this address, as
 * after a free that went around the wrappers. `hints` may be NULL. */
bool blocks_add(struct block_hints *hints, uintptr_t address, struct block block,
                struct block *stale);

/* Removes the block that starts at an address, which may be any, and returns it. */
struct block blocks_take(struct block_hints *hints, uintptr_t address);

/* The memory that the table has taken. */
uint64_t blocks_table_bytes(void);

#endif
