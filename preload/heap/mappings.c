#include "preload/heap/mappings.h"

#include <string.h>
#include <time.h>

#include "common/base/kernel.h"
#include "preload/heap/block_counts.h"
#include "preload/sys/arena.h"

enum { FIRST_CAPACITY = 512, WAIT_NS = 20000 };

/* From the highest address down, the order in which the kernel hands them out. */
static struct mapping_range *ranges;
static size_t count, capacity;
static bool is_locked;

/* It sleeps, since yielding would not let a holder of lower priority run. */
static void lock(void)
{
    /* Pairs with the release in unlock(). */
    while (__atomic_exchange_n(&is_locked, true, __ATOMIC_ACQUIRE))
        KERNEL(nanosleep, &(struct timespec){.tv_nsec = WAIT_NS}, NULL);
}

static void unlock(void)
{
    __atomic_store_n(&is_locked, false, __ATOMIC_RELEASE);
}

bool mappings_are_empty(void)
{
    return !__atomic_load_n(&count, __ATOMIC_RELAXED);
}

/* The first range that starts below an address. */
static size_t first_below(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ranges[middle].start >= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool make_room(void)
{
    if (count < capacity)
        return true;
    size_t larger = capacity ? 2 * capacity : FIRST_CAPACITY;
    struct mapping_range *room = arena_map(larger * sizeof *room);
    if (!room)
        return false;
    if (capacity) {
        memcpy(room, ranges, count * sizeof *room);
        KERNEL(munmap, ranges, capacity * sizeof *room);
    }
    ranges = room;
    capacity = larger;
    return true;
}

static bool insert(size_t at, struct mapping_range range)
{
    if (!make_room())
        return false;
    memmove(ranges + at + 1, ranges + at, (count - at) * sizeof *ranges);
    ranges[at] = range;
    __atomic_store_n(&count, count + 1, __ATOMIC_RELAXED);
    return true;
}

bool mappings_add(const struct mapping_range *range)
{
    lock();
    bool is_added = insert(first_below(range->start), *range);
    unlock();
    return is_added;
}

/* Removes the highest listed stretch between two addresses. Its owner is 0 if there is none. */
static struct mapping_range cut_highest(uintptr_t start, uintptr_t end)
{
    size_t at = first_below(end);
    if (at == count || ranges[at].end <= start)
        return (struct mapping_range){0};
    struct mapping_range whole = ranges[at];
    struct mapping_range cut = {whole.start > start ? whole.start : start,
                                whole.end < end ? whole.end : end, .owner = whole.owner};
    if (cut.start > whole.start) {
        ranges[at].end = cut.start;
        /* Without room for the upper rest, that stays counted for good. */
        if (cut.end < whole.end &&
            !insert(at, (struct mapping_range){cut.end, whole.end, .owner = whole.owner}))
            block_counts_miss("no memory to follow them in");
    } else if (cut.end < whole.end) {
        ranges[at].start = cut.end;
    } else {
        cut.is_block = whole.is_block;
        memmove(ranges + at, ranges + at + 1, (count - at - 1) * sizeof *ranges);
        __atomic_store_n(&count, count - 1, __ATOMIC_RELAXED);
    }
    return cut;
}

void mappings_release(struct heap_lane *self, uintptr_t start, uintptr_t end)
{
    lock();
    for (struct mapping_range cut; (cut = cut_highest(start, end)).owner;)
        block_counts_remove(self, cut.owner,
                            (struct heap_weight){cut.is_block, cut.end - cut.start}, false);
    unlock();
}

void mappings_take(uintptr_t start, uintptr_t end, struct mapping_range *taken)
{
    lock();
    size_t at = first_below(start + 1);
    bool is_held = at < count && ranges[at].end > start;
    *taken = is_held ? cut_highest(start, ranges[at].end < end ? ranges[at].end : end)
                     : (struct mapping_range){0};
    unlock();
}

/* Another thread of the parent may have been changing the list, so it is left where it is. */
void mappings_forget_all(void)
{
    count = capacity = 0;
    is_locked = false;
}
