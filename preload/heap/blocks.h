/* The live blocks of this process, by address. It takes no lock: a block has one holder at a time,
 * so no two threads work on one address, provided that its entry goes before the allocator has it
 * back. Async-signal-safe.
 *
 * Each address has one cell in a shadow of fixed size, where a small block is found with one load.
 * A block that is too large for it, or finds it taken, goes to the tree. */
#ifndef CPROF_PRELOAD_HEAP_BLOCKS_H
#define CPROF_PRELOAD_HEAP_BLOCKS_H

#include "preload/heap/block_tree.h"
#include "preload/sys/compiler.h"

enum { CELL_SPAN_BITS = 5, SHADOW_BITS = 18 };

/* A cell has a tag, which tells the address; then CELL_SPILLED, the size and the owner. */
enum { CELL_TAG_BITS = 30, CELL_SIZE_SHIFT = 31, CELL_OWNER_SHIFT = 41 };
#define CELL_TAG_MASK ((1ULL << CELL_TAG_BITS) - 1)
#define CELL_SIZES (1ULL << (CELL_OWNER_SHIFT - CELL_SIZE_SHIFT))
#define CELL_SPILLED (1ULL << CELL_TAG_BITS)   /* one of its addresses has gone to the tree */
#define CELL_EMPTIED (1ULL << CELL_SIZE_SHIFT) /* 0 is a cell that has never been used */

extern HIDDEN uint64_t *blocks_shadow;

/* False if memory is out. */
bool blocks_start(void);

/* Empties the table, in a forked child. */
void blocks_forget_all(void);

/* The memory that the table has taken. */
uint64_t blocks_table_bytes(void);

/* Neighbours share a cache line of the shadow, as they do of the heap. Arenas, which are aligned
 * alike, start far apart in it. */
INLINE uint64_t *cell_for(uintptr_t address)
{
    uint64_t start = (address >> (CELL_SPAN_BITS + SHADOW_BITS)) * 0x9e3779b1U;
    return &blocks_shadow[(start + (address >> CELL_SPAN_BITS)) % (1 << SHADOW_BITS)];
}

/* The cell is likely to miss the cache, and the next reading of the clock would wait for it. */
INLINE void blocks_prefetch(uintptr_t address)
{
    if (UNLIKELY(blocks_shadow))
        __builtin_prefetch(cell_for(address), 1);
}

/* Never 0. */
INLINE uint64_t cell_tag(uintptr_t address)
{
    return (address >> (CELL_SPAN_BITS + SHADOW_BITS) << CELL_SPAN_BITS) +
           address % (1 << CELL_SPAN_BITS) + 1;
}

/* 0 if the block does not fit. */
INLINE uint64_t cell_content(uintptr_t address, struct block block)
{
    uint64_t tag = cell_tag(address), owner = block.owner / BLOCK_OWNER_UNIT;
    if (UNLIKELY(tag > CELL_TAG_MASK || block.size >= CELL_SIZES ||
                 owner >> (64 - CELL_OWNER_SHIFT)))
        return 0;
    return owner << CELL_OWNER_SHIFT | block.size << CELL_SIZE_SHIFT | tag;
}

INLINE struct block cell_take(uintptr_t address)
{
    uint64_t *cell = cell_for(address), content = __atomic_load_n(cell, __ATOMIC_RELAXED);
    if (UNLIKELY((content & CELL_TAG_MASK) != cell_tag(address)))
        return (struct block){0};
    __atomic_store_n(cell, (content & CELL_SPILLED) | CELL_EMPTIED, __ATOMIC_RELAXED);
    return (struct block){(content >> CELL_SIZE_SHIFT) % CELL_SIZES,
                          (profile_ref)(content >> CELL_OWNER_SHIFT) * BLOCK_OWNER_UNIT};
}

/* The usual case of blocks_add(), with nothing stale; else false. Another address may be taking the
 * same cell. */
INLINE bool blocks_add_quickly(uintptr_t address, struct block block)
{
    uint64_t content = cell_content(address, block);
    return LIKELY(content) &&
           __atomic_compare_exchange_n(cell_for(address), &(uint64_t){CELL_EMPTIED}, content, false,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/* False if the table cannot grow. *stale is the block that was still listed at this address, as
 * after a free that went around the wrappers. `hints` may be NULL. */
bool blocks_add(struct block_hints *hints, uintptr_t address, struct block block,
                struct block *stale);

/* Removes the block that starts at an address, which may be any, and returns it. */
INLINE struct block blocks_take(struct block_hints *hints, uintptr_t address)
{
    struct block block = cell_take(address);
    return LIKELY(block.owner) ? block : block_tree_take(hints, address);
}

#endif
