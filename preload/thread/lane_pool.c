#include "preload/thread/lane_pool.h"

#include <errno.h>
#include <string.h>

#include "common/base/kernel.h"
#include "preload/profile/process.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/mapped_list.h"

enum { BLOCK_LANES = 16 };

enum place_state { PLACE_FREE, PLACE_IN_USE, PLACE_RETIRED };

struct place {
    _Alignas(64) struct lane lane;
    uint32_t state; /* enum place_state */
    int pid, tid;   /* of the thread that may point at a retired one */
};

struct block {
    struct place places[BLOCK_LANES];
    struct block *next;
};

static LASTING struct block *blocks;

static void for_each_place(bool (*visit)(struct place *place, void *context), void *context)
{
    /* Pairs with the release in add_block(): a listed block has its link. */
    for (struct block *block = __atomic_load_n(&blocks, __ATOMIC_ACQUIRE); block;
         block = block->next)
        for (int i = 0; i < BLOCK_LANES; i++)
            if (visit(&block->places[i], context))
                return;
}

static bool take_if_free(struct place *place, void *taken)
{
    uint32_t expected = PLACE_FREE;
    /* Pairs with the release in give_back_if_same(): its last thread has done with it. */
    if (place->state != PLACE_FREE ||
        !__atomic_compare_exchange_n(&place->state, &expected, PLACE_IN_USE, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return false;
    *(struct lane **)taken = memset(&place->lane, 0, sizeof place->lane);
    return true;
}

static struct lane *add_block(void)
{
    struct block *block = mapped_list_keep(arena_map(sizeof *block));
    if (!block)
        return NULL;
    block->places[0].state = PLACE_IN_USE;
    while (!__atomic_compare_exchange_n(&blocks, &block->next, block, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return &block->places[0].lane;
}

struct lane *lane_pool_take(void)
{
    if (LIKELY(!attachment.number))
        return arena_claim((sizeof(struct lane) + 63) & ~(size_t)63);
    struct lane *lane = NULL;
    for_each_place(take_if_free, &lane);
    return lane ?: add_block();
}

/* A forked child's thread has another id than the one that is noted, so its lane is never freed
 * here. */
static bool free_if_unreachable(struct place *place, void *pid)
{
    if (place->state == PLACE_IN_USE ||
        (place->state == PLACE_RETIRED && place->pid == *(int *)pid &&
         KERNEL(tgkill, place->pid, place->tid, 0) == -ESRCH))
        place->state = PLACE_FREE;
    return false;
}

void lane_pool_retire_all(void)
{
    int pid = (int)KERNEL(getpid);
    for (struct lane *lane = lane_list, *next; lane; lane = next) {
        struct place *place = (struct place *)lane;
        next = lane->next;
        if (lane->awaits_thread)
            continue;
        place->tid = lane->tid;
        place->pid = process_pid;
        place->state = PLACE_RETIRED;
        /* The inline path looks no further. */
        __atomic_store_n(&lane->busy, lane_closed.busy, __ATOMIC_SEQ_CST);
        *lane = lane_closed;
    }
    for_each_place(free_if_unreachable, &pid);
}

static bool give_back_if_same(struct place *place, void *lane)
{
    if (&place->lane != lane)
        return false;
    /* Pairs with the acquire in take_if_free(). */
    if (place->state == PLACE_RETIRED)
        __atomic_store_n(&place->state, PLACE_FREE, __ATOMIC_RELEASE);
    return true;
}

void lane_pool_give_back(const struct lane *lane)
{
    for_each_place(give_back_if_same, (void *)lane);
}
