#include "preload/thread/readable.h"

#include <errno.h>
#include <string.h>

#include "common/base/kernel.h"
#include "preload/thread/check_time.h"
#include "preload/thread/lane.h"
#include "preload/unwind/memory.h"

enum { PAGE = 4096 };

uint32_t readable_epoch;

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

/* Where seccomp keeps us from asking, the program is taken at its word. */
static bool kernel_can_read(uintptr_t address)
{
    uint64_t start_ticks = check_time_begin();
    long result = unwind_probe_page(address);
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
