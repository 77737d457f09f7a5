#include "preload/hook/thunk.h"

#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/profile/op.h"
#include "preload/sys/arena.h"

enum { BLOCK_THUNKS = 4096 };

/* Past the static thunks, more are written at run time. They have no unwind rules for their two or
 * three instructions, and take the general path. */
struct late_block {
    char thunks[BLOCK_THUNKS][LATE_THUNK_BYTES];
    struct hook hooks[BLOCK_THUNKS];
    struct late_block *next;
};

struct thunk_pool {
    unsigned static_used;
    struct hook *released;
};

static struct thunk_pool ordinary, operators;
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
    ordinary.released = &block->hooks[BLOCK_THUNKS - 1];
    block->next = late_blocks;
    /* Pairs with the acquire in thunk_hook_at(). */
    __atomic_store_n(&late_blocks, block, __ATOMIC_RELEASE);
}

static void add_static(struct thunk_pool *pool, unsigned first)
{
    unsigned index = first + pool->static_used++;
    pool->released = thunk_static_hook(index);
    pool->released->thunk = stub_thunks[index];
}

static struct hook *take(struct thunk_pool *pool, const struct hook *model)
{
    struct hook *hook = pool->released;
    if (hook) {
        void *thunk = hook->thunk;
        pool->released = hook->next;
        *hook = *model;
        hook->thunk = thunk;
    }
    return hook;
}

struct hook *thunk_claim(const struct hook *model)
{
    if (!ordinary.released && ordinary.static_used < THUNK_COUNT)
        add_static(&ordinary, 0);
    if (!ordinary.released)
        add_late_block();
    return take(&ordinary, model);
}

struct hook *thunk_claim_for_operator(const struct hook *model)
{
    if (!operators.released && operators.static_used < OPERATOR_THUNK_COUNT)
        add_static(&operators, THUNK_COUNT);
    return take(&operators, model) ?: thunk_claim(model);
}

static void reconsider(struct hook *hooks, unsigned count, uint32_t op)
{
    for (unsigned i = 0; i < count; i++)
        __atomic_compare_exchange_n(&hooks[i].op, &(uint32_t){op}, OP_NONE, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

void thunk_reconsider(uint32_t op)
{
    reconsider(thunk_static_hook(0), ordinary.static_used, op);
    reconsider(thunk_static_hook(THUNK_COUNT), operators.static_used, op);
}

unsigned thunk_static_used(void)
{
    return ordinary.static_used + operators.static_used;
}

void thunk_release_all(struct hook *list)
{
    while (list) {
        struct hook *hook = list;
        uintptr_t offset = (uintptr_t)hook->thunk - (uintptr_t)stub_thunks[THUNK_COUNT];
        struct thunk_pool *pool =
            offset / THUNK_BYTES < OPERATOR_THUNK_COUNT ? &operators : &ordinary;
        list = hook->next;
        hook->next = pool->released;
        pool->released = hook;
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
