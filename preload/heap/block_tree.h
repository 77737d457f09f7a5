/* Any number of blocks, by address, in memory that grows with their number. It is the second half
 * of preload/heap/blocks.h, whose functions of the same names give the contract. */
#ifndef CPROF_PRELOAD_HEAP_BLOCK_TREE_H
#define CPROF_PRELOAD_HEAP_BLOCK_TREE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/format/format.h"

enum { BLOCK_OWNER_ALIGN = 64, BLOCK_OWNER_UNIT = BLOCK_OWNER_ALIGN / PROFILE_REF_UNIT };
enum { BLOCK_HINTS = 2048 };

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

bool block_tree_start(void);
void block_tree_forget_all(void);
bool block_tree_add(struct block_hints *hints, uintptr_t address, struct block block,
                    struct block *stale);
struct block block_tree_take(struct block_hints *hints, uintptr_t address);
uint64_t block_tree_bytes(void);

#endif
