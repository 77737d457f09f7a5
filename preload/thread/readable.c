#include "preload/thread/readable.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/auxv.h>

#include "common/base/amounts.h"
#include "common/base/kernel.h"
#include "preload/thread/check_time.h"
#include "preload/thread/lane.h"
#include "preload/unwind/memory.h"

enum { PAGE = 4096 };

uint32_t readable_epoch;

/* Where libc has put the program break, and where that was at first. */
extern __attribute__((weak)) void *heap_end __asm__("__curbrk");
static uintptr_t heap_start;

static bool has_keys;

void readable_forget(void)
{
    unwind_memory_changed();
    __atomic_fetch_add(&readable_epoch, 1, __ATOMIC_RELAXED);
}

void readable_doubt(void)
{
    struct lane *lane = lane_locals.own;
    if (lane && lane->thread)
        memset(lane->readable, 0, sizeof lane->readable);
}

/* Makes a lane forget what readable_forget() has put in doubt. */
static void readable_refresh(struct lane *lane)
{
    uint32_t now = __atomic_load_n(&readable_epoch, __ATOMIC_RELAXED);
    if (lane->readable_epoch == now)
        return;
    memset(lane->readable, 0, sizeof lane->readable);
    lane->readable_epoch = now;
}

/* The kernel reads the word to compare it, then wakes and moves no waiters. Where seccomp keeps us
 * from asking, the program is taken at its word. */
static bool kernel_can_read(uintptr_t address)
{
    uint32_t other = 0;
    uint64_t start_ticks = check_time_begin();
    long result =
        KERNEL(futex, address & ~(uintptr_t)3, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other, 0);
    check_time_end(start_ticks);
    return result != -EFAULT;
}

static bool page_is_readable(uintptr_t address)
{
    uintptr_t page = address & ~(uintptr_t)(PAGE - 1);
    struct lane *lane = lane_locals.own;
    if (!page || !lane || !lane->thread)
        return page && kernel_can_read(address);
    readable_refresh(lane);
    uintptr_t *known = &lane->readable[page / PAGE % LANE_READABLE_PAGES];
    if (*known != page && !kernel_can_read(address))
        return false;
    *known = page;
    return true;
}

bool readable_bytes(const void *bytes, size_t size)
{
    uintptr_t at = (uintptr_t)bytes, last = at + size - 1;
    for (; at / PAGE < last / PAGE; at += PAGE)
        if (!page_is_readable(at))
            return false;
    return !size || page_is_readable(last);
}

void readable_start(void)
{
    heap_start = (uintptr_t)(&heap_end && heap_end ? (long)heap_end : KERNEL(brk, 0));
}

void readable_doubt_always(void)
{
    __atomic_store_n(&has_keys, true, __ATOMIC_RELAXED);
}

/* How many bytes from `at` on lie in one of the places that readable_lasting_string() trusts. */
static uintptr_t lasting_bytes(uintptr_t at)
{
    uintptr_t end = &heap_end ? (uintptr_t)__atomic_load_n(&heap_end, __ATOMIC_RELAXED) : 0;
    if (heap_start && at >= heap_start && at < end)
        return end - at;
    /* The kernel puts the arguments and the environment between these two. */
    static uintptr_t low, high;
    if (!SHARED(high)) {
        __atomic_store_n(&low, getauxval(AT_RANDOM), __ATOMIC_RELAXED);
        __atomic_store_n(&high, getauxval(AT_EXECFN), __ATOMIC_RELAXED);
    }
    if (SHARED(low) && at >= SHARED(low) && at < SHARED(high))
        return SHARED(high) - at;
    struct unwind_window stack = unwind_own_stack((uintptr_t)__builtin_frame_address(0));
    return at - stack.start < stack.bytes ? stack.start + stack.bytes - at : 0;
}

bool readable_lasting_string(const char *string, size_t limit)
{
    size_t room = __atomic_load_n(&has_keys, __ATOMIC_RELAXED)
                      ? 0
                      : least_of(lasting_bytes((uintptr_t)string), limit);
    return room && (size_t)readable_string(string, room) < room;
}

long readable_string(const char *string, size_t limit)
{
    size_t size = 0;
    while (size < limit) {
        uintptr_t at = (uintptr_t)string + size;
        if (!page_is_readable(at))
            return -1;
        size_t room = PAGE - at % PAGE < limit - size ? PAGE - at % PAGE : limit - size;
        size_t found = strnlen(string + size, room);
        size += found;
        if (found < room)
            break;
    }
    return (long)size;
}
