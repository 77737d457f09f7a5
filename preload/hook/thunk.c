#include "preload/hook/thunk.h"

#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/sys/arena.h"

enum { BLOCK_THUNKS = 4096 };

/* Past the static thunks, more are written at run time. They have no unwind rules for their two or
 * three instructions, and take the general path. */
struct late_block {
    char thunks[BLOCK_THUNKS][LATE_THUNK_BYTES];
    struct hook hooks[BLOCK_THUNKS];
    struct late_block *next;
};

static unsigned static_used;
static struct hook *released;
static struct late_block *late_blocks;

static void add_late_block(void)
{
    struct late_block *block = arena_map(sizeof *block);
    if (!block)
        return;
    for (unsigned i = 0; i < BLOCK_THUNKS; i++) {
        arch_write_thunk(block->thunks[i], (intptr_t)&block->hooks[i]);
        block->hooks[i].thunk = block->thunks[i];
        block->hooks[i].next = i ? &block->hooks[i - 1] : NULL;
    }
    __builtin___clear_cache((char *)block, (char *)block->hooks);
    if (KERNEL(mprotect, block, sizeof block->thunks, PROT_READ | PROT_EXEC)) {
        KERNEL(munmap, block, sizeof *block);
        return;
    }
    released = &block->hooks[BLOCK_THUNKS - 1];
    block->next = late_blocks;
    /* Pairs with the acquire in thunk_hook_at(). */
    __atomic_store_n(&late_blocks, block, __ATOMIC_RELEASE);
}

static void add_spare(void)
{
    if (static_used == THUNK_COUNT) {
        add_late_block();
        return;
    }
    released = thunk_static_hook(static_used);
    released->thunk = stub_thunks[static_used++];
}

struct hook *thunk_claim(const struct hook *model)
{
    if (!released)
        add_spare();
    struct hook *hook = released;
    if (hook) {
        void *thunk = hook->thunk;
        released = hook->next;
        *hook = *model;
        hook->thunk = thunk;
    }
    return hook;
}

unsigned thunk_static_used(void)
{
    return static_used;
}

void thunk_release_all(struct hook *list)
{
    while (list) {
        struct hook *hook = list;
        list = hook->next;
        hook->next = released;
        released = hook;
    }
}

const struct hook *thunk_hook_at(const void *address)
{
    uintptr_t offset = (uintptr_t)address - (uintptr_t)stub_thunks;
    if (offset < sizeof stub_thunks)
        return offset % THUNK_BYTES ? NULL : thunk_static_hook(offset / THUNK_BYTES);
    /* Pairs with the release in add_late_block(). */
    const struct late_block *block = __atomic_load_n(&late_blocks, __ATOMIC_ACQUIRE);
    for (; block; block = block->next)
        if ((offset = (uintptr_t)address - (uintptr_t)block->thunks) < sizeof block->thunks)
            return &block->hooks[offset / LATE_THUNK_BYTES];
    return NULL;
}
