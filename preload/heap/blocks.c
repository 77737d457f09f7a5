#include "preload/heap/blocks.h"

#include <string.h>
#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/sys/arena.h"

enum { SHADOW_BYTES = sizeof *blocks_shadow << SHADOW_BITS, PART_BYTES = 4096 };

uint64_t *blocks_shadow;
static uint64_t used_parts[SHADOW_BYTES / PART_BYTES / 64]; /* a bit for each */

static void note_use(const uint64_t *cell)
{
    size_t part = (size_t)(cell - blocks_shadow) * sizeof *cell / PART_BYTES;
    uint64_t *word = &used_parts[part / 64], bit = 1ULL << part % 64;
    if (!(__atomic_load_n(word, __ATOMIC_RELAXED) & bit))
        __atomic_fetch_or(word, bit, __ATOMIC_RELAXED);
}

/* CELL_SPILLED only says when to look for a stale block in the tree. A free looks there anyway, so
 * it does no harm that another of the cell's addresses can clear it. */
bool blocks_add(struct block_hints *hints, uintptr_t address, struct block block,
                struct block *stale)
{
    uint64_t *cell = cell_for(address), content = cell_content(address, block);
    note_use(cell);
    *stale = cell_take(address);
    uint64_t old = __atomic_load_n(cell, __ATOMIC_RELAXED);
    if (content && !(old & CELL_TAG_MASK) &&
        __atomic_compare_exchange_n(cell, &old, content, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
        if (old & CELL_SPILLED && !stale->owner)
            *stale = block_tree_take(hints, address);
        return true;
    }
    if (!(old & CELL_SPILLED))
        __atomic_fetch_or(cell, CELL_SPILLED, __ATOMIC_RELAXED);
    return block_tree_add(hints, address, block, stale->owner ? &(struct block){0} : stale);
}

bool blocks_start(void)
{
    if (!(blocks_shadow = arena_map(SHADOW_BYTES)))
        return false;
    KERNEL(madvise, blocks_shadow, SHADOW_BYTES, MADV_WIPEONFORK);
    return block_tree_start();
}

/* Not every kernel wipes the shadow. */
void blocks_forget_all(void)
{
    if (KERNEL(madvise, blocks_shadow, SHADOW_BYTES, MADV_DONTNEED))
        memset(blocks_shadow, 0, SHADOW_BYTES);
    memset(used_parts, 0, sizeof used_parts);
    block_tree_forget_all();
}

uint64_t blocks_table_bytes(void)
{
    uint64_t bytes = block_tree_bytes();
    for (size_t i = 0; i < sizeof used_parts / sizeof *used_parts; i++)
        for (uint64_t bits = __atomic_load_n(&used_parts[i], __ATOMIC_RELAXED); bits;
             bits &= bits - 1)
            bytes += PART_BYTES;
    return bytes;
}
