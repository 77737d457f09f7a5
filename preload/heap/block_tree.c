/* A directory of three levels leads from a page's address to a binary tree of nodes, each a cache
 * line with seven entries. A block goes into the first free entry on the path that the bits of its
 * offset choose. So the table grows with the number of blocks, not with their size, and an entry
 * never moves. */
#include "preload/heap/block_tree.h"

#include <string.h>
#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/sys/arena.h"
#include "preload/sys/compiler.h"

enum { OFFSET_BITS = 12, LEVEL_BITS = 12, LEVELS = 3, NODE_ENTRIES = 7 };
enum { CHUNK_BITS = 14, CHUNK_LINES = 1 << CHUNK_BITS, MOST_CHUNKS = 1 << 16 };

/* An entry has the offset, then the size, then the owner. The size of a larger block is in a second
 * entry, under the address of its second byte. */
enum { SIZE_BITS = 23, OWNER_SHIFT = OFFSET_BITS + SIZE_BITS, LARGE = (1 << SIZE_BITS) - 1 };
enum { OFFSET_MASK = (1 << OFFSET_BITS) - 1 };

/* The number of a cache line in the chunks. 0 is the directory's root, and so means "none". */
typedef uint32_t line_number;

struct node {
    uint64_t entries[NODE_ENTRIES]; /* 0: free */
    line_number children[2];
};

enum {
    CHUNK_BYTES = CHUNK_LINES * sizeof(struct node),
    LEVEL_LINES = (sizeof(line_number) << LEVEL_BITS) / sizeof(struct node),
    CLAIMS_BETWEEN_TRIES = 1 << 14, /* once the kernel has refused a chunk */
};

static struct node **chunks;
static _Alignas(64) line_number used_lines;
static uint32_t claims_to_skip;

INLINE void *line_at(line_number line)
{
    return __atomic_load_n(&chunks[line >> CHUNK_BITS], __ATOMIC_RELAXED) + line % CHUNK_LINES;
}

static bool have_chunk(uint32_t index)
{
    if (index >= MOST_CHUNKS)
        return false;
    if (LIKELY(arena_peek(&chunks[index])))
        return true;
    uint32_t to_skip = __atomic_load_n(&claims_to_skip, __ATOMIC_RELAXED);
    struct node *chunk = to_skip ? NULL : arena_map(CHUNK_BYTES), *none = NULL;
    if (!chunk) {
        __atomic_store_n(&claims_to_skip, to_skip ? to_skip - 1 : CLAIMS_BETWEEN_TRIES,
                         __ATOMIC_RELAXED);
        return false;
    }
    KERNEL(madvise, chunk, CHUNK_BYTES, MADV_WIPEONFORK);
    /* Pairs with the acquire in arena_peek(). */
    if (!__atomic_compare_exchange_n(&chunks[index], &none, chunk, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        KERNEL(munmap, chunk, CHUNK_BYTES);
    return true;
}

/* Zeroed lines within one chunk, or 0. */
static line_number claim(uint32_t count)
{
    line_number used = __atomic_load_n(&used_lines, __ATOMIC_RELAXED), first;
    do {
        first = used % CHUNK_LINES + count <= CHUNK_LINES ? used : (used | (CHUNK_LINES - 1)) + 1;
        if (!have_chunk(first >> CHUNK_BITS))
            return 0;
    } while (!__atomic_compare_exchange_n(&used_lines, &used, first + count, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    return first;
}

static NOINLINE line_number grow(line_number *link, uint32_t count)
{
    line_number line = claim(count), other = 0;
    /* Pairs with the acquire in follow(): the line's chunk is there. */
    return !line || __atomic_compare_exchange_n(link, &other, line, false, __ATOMIC_ACQ_REL,
                                                __ATOMIC_ACQUIRE)
               ? line
               : other;
}

/* What a link leads to, or NULL. If that is nothing yet, `new_lines` are put there. */
INLINE void *follow(line_number *link, uint32_t new_lines)
{
    /* Pairs with the release in grow(). */
    line_number line = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    if (!line && new_lines)
        line = grow(link, new_lines);
    return line ? line_at(line) : NULL;
}

/* The link to a page's tree, or NULL. The bits above the directory's are a pointer's tag. */
INLINE line_number *page_link(uintptr_t address, bool makes)
{
    line_number *level = line_at(0);
    for (int below = LEVELS - 1; level; below--) {
        line_number *link =
            &level[(address >> (OFFSET_BITS + below * LEVEL_BITS)) % (1 << LEVEL_BITS)];
        if (!below)
            return link;
        level = follow(link, makes ? LEVEL_LINES : 0);
    }
    return NULL;
}

/* Inverted, so that a free entry has the offset of a page's last byte, where no block starts. */
INLINE uint64_t offset_of(uintptr_t address)
{
    return ~address & OFFSET_MASK;
}

INLINE bool is_entry_of(uint64_t entry, uintptr_t address)
{
    return (entry & OFFSET_MASK) == offset_of(address);
}

/* The node's slot that has the address, or NULL. If *vacant is NULL, it becomes any free one. */
INLINE uint64_t *scan(struct node *node, uintptr_t address, uint64_t **vacant)
{
    /* Which entry matches cannot be predicted, so these are no branches. */
    unsigned matches = 0, vacancies = 0;
#pragma GCC unroll 7
    for (int i = NODE_ENTRIES; i--;) {
        uint64_t entry = __atomic_load_n(&node->entries[i], __ATOMIC_RELAXED);
        matches += matches + is_entry_of(entry, address);
        vacancies += vacancies + !entry;
    }
    if (vacant && !*vacant && vacancies)
        *vacant = &node->entries[__builtin_ctz(vacancies)];
    return matches ? &node->entries[__builtin_ctz(matches)] : NULL;
}

/* The slot that has the address. Failing that, with `makes`, a free one on its path. Else NULL. */
INLINE uint64_t *search(uintptr_t address, bool makes)
{
    line_number *link = page_link(address, makes);
    uint64_t *vacant = NULL;
    for (uintptr_t path = address; link; path <<= 1) {
        struct node *node = follow(link, makes && !vacant);
        if (!node)
            break;
        uint64_t *slot = scan(node, address, makes ? &vacant : NULL);
        if (slot)
            return slot;
        link = &node->children[path >> (OFFSET_BITS - 1) & 1];
    }
    return vacant;
}

INLINE struct block_hint *hint_for(struct block_hints *hints, uintptr_t address)
{
    return &hints->entries[(address >> 4 ^ address >> 15) % BLOCK_HINTS];
}

/* A jump out of a signal handler must not leave one address with another's slot. */
INLINE void remember(struct block_hint *hint, uintptr_t address, uint64_t *slot)
{
    hint->address = 0;
    SIGNAL_FENCE();
    hint->slot = slot;
    SIGNAL_FENCE();
    hint->address = address;
}

/* Another block of the page may be taking the same free slot. *old is the entry that it replaced.
 */
INLINE bool fill(uint64_t *slot, uintptr_t address, uint64_t entry, uint64_t *old)
{
    *old = __atomic_load_n(slot, __ATOMIC_RELAXED);
    return (!*old || is_entry_of(*old, address)) &&
           __atomic_compare_exchange_n(slot, old, entry, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/* Gives the slot, or NULL if the table cannot grow. */
static NOINLINE uint64_t *put(uintptr_t address, uint64_t entry, uint64_t *old)
{
    uint64_t *slot;
    while ((slot = search(address, true)) && !fill(slot, address, entry, old)) {
    }
    return slot;
}

static NOINLINE uint64_t *find(uintptr_t address)
{
    return search(address, false);
}

INLINE uint64_t take(uint64_t *slot)
{
    if (!slot)
        return 0;
    uint64_t entry = __atomic_load_n(slot, __ATOMIC_RELAXED);
    __atomic_store_n(slot, 0, __ATOMIC_RELAXED);
    return entry;
}

/* For an entry that has left the table. */
INLINE struct block block_of(uint64_t entry, uintptr_t address)
{
    struct block block = {entry >> OFFSET_BITS & LARGE,
                          (profile_ref)(entry >> OWNER_SHIFT) * BLOCK_OWNER_UNIT};
    if (UNLIKELY(block.size == LARGE))
        block.size = take(find(address + 1)) >> OFFSET_BITS;
    return block;
}

static NOINLINE bool add_size(uintptr_t address, uint64_t size, struct block *stale)
{
    *stale = block_tree_take(NULL, address);
    return put(address + 1, size << OFFSET_BITS | offset_of(address + 1), &(uint64_t){0});
}

bool block_tree_add(struct block_hints *hints, uintptr_t address, struct block block,
                    struct block *stale)
{
    *stale = (struct block){0};
    if (UNLIKELY(block.size >= LARGE) && !add_size(address, block.size, stale))
        return false;
    uint64_t old, entry = (uint64_t)(block.owner / BLOCK_OWNER_UNIT) << OWNER_SHIFT |
                          (block.size < LARGE ? block.size : LARGE) << OFFSET_BITS |
                          offset_of(address);
    struct block_hint none = {0}, *hint = hints ? hint_for(hints, address) : &none;
    if (hint->address != address || !fill(hint->slot, address, entry, &old)) {
        uint64_t *slot = put(address, entry, &old);
        if (UNLIKELY(!slot))
            return false;
        remember(hint, address, slot);
    }
    if (UNLIKELY(old))
        *stale = block_of(old, address);
    return true;
}

struct block block_tree_take(struct block_hints *hints, uintptr_t address)
{
    /* No block starts there, but the size of a large one may. */
    if (UNLIKELY(address & 1))
        return (struct block){0};
    struct block_hint none = {0}, *hint = hints ? hint_for(hints, address) : &none;
    uint64_t *slot = hint->address == address ? hint->slot : NULL;
    if (!slot || !is_entry_of(__atomic_load_n(slot, __ATOMIC_RELAXED), address)) {
        /* A block that has just been freed is the likeliest to be handed out next. */
        if ((slot = find(address)))
            remember(hint, address, slot);
    }
    return block_of(take(slot), address);
}

bool block_tree_start(void)
{
    used_lines = LEVEL_LINES;
    return (chunks = arena_map(MOST_CHUNKS * sizeof(void *))) && have_chunk(0);
}

/* Not every kernel wipes the chunks. */
void block_tree_forget_all(void)
{
    for (uint32_t i = 0; i <= (used_lines - 1) >> CHUNK_BITS; i++)
        if (KERNEL(madvise, chunks[i], CHUNK_BYTES, MADV_DONTNEED))
            memset(chunks[i], 0, CHUNK_BYTES);
    used_lines = LEVEL_LINES;
}

uint64_t block_tree_bytes(void)
{
    return __atomic_load_n(&used_lines, __ATOMIC_RELAXED) * sizeof(struct node);
}
