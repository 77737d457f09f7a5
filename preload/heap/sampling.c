#include "preload/heap/sampling.h"

#include "preload/profile/clock.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"

THREAD_LOCAL struct sampling_locals sampling_locals;
uint8_t *sampling_filter;

bool sampling_start(void)
{
    return (sampling_filter = arena_map(SAMPLING_FILTER_SLOTS));
}

void sampling_forked(void)
{
    sampling_locals = (struct sampling_locals){0};
}

static int64_t random_below(uint32_t limit)
{
    sampling_locals.random = sampling_locals.random * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((sampling_locals.random >> 32) * limit >> 32);
}

static int64_t next_distance(void)
{
    return SAMPLING_WHOLE_BYTES + random_below(SAMPLING_MEAN_BYTES);
}

/* A thread begins somewhere between two picks, so that a short one is sampled like a long one. */
static int64_t first_distance(void)
{
    sampling_locals.random = hash_word(hash_word(clock_now(), (uintptr_t)&sampling_locals), 0) | 1;
    if (random_below(2))
        return 1 + random_below(SAMPLING_WHOLE_BYTES);
    int64_t one = next_distance(), other = next_distance();
    return one < other ? one : other;
}

bool sampling_picks(uint64_t size)
{
    if (!sampling_filter || size >= SAMPLING_WHOLE_BYTES)
        return true;
    if (!sampling_locals.random)
        sampling_locals.bytes_left = first_distance();
    sampling_locals.bytes_left -= (int64_t)size;
    if (sampling_locals.bytes_left > 0)
        return false;
    sampling_locals.bytes_left += next_distance();
    return true;
}

/* A slot that has filled up stays so, and only costs a search. */
void sampling_count(uintptr_t address, int step)
{
    uint8_t *slot = sampling_filter_slot(address), count = __atomic_load_n(slot, __ATOMIC_RELAXED);
    while (count != UINT8_MAX &&
           !__atomic_compare_exchange_n(slot, &count, (uint8_t)(count + step), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}
