#include "preload/unwind/memory.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/auxv.h>

#include "common/base/kernel.h"
#include "preload/arch/arch.h"
#include "preload/sys/arena.h"

/* A stack pointer further than this below what is known is taken to be on another stack. */
enum { MOST_NEW_BYTES = 8 << 20, LAST_BYTES = sizeof(uintptr_t) - 1 };

uint32_t unwind_memory_changes;

/* Each field is true by itself, so a handler may interrupt an update. */
static THREAD_LOCAL struct {
    uintptr_t low, top; /* all between is readable */
    uintptr_t barrier;  /* a page that was not: the stack lies above it */
    uint32_t changes;
} own;

static uintptr_t page_of(uintptr_t address)
{
    return address & ~(uintptr_t)(UNWIND_PAGE - 1);
}

/* The kernel reads the word to compare it, then wakes and moves no waiters. */
long unwind_probe_page(uintptr_t address)
{
    /* The word may be one that the program has not set or does not own, which memcheck reports. */
    enum { CHANGE_ERROR_DISABLEMENT = 0x1801 };
    static const uintptr_t mute[6] = {CHANGE_ERROR_DISABLEMENT, 1};
    static const uintptr_t unmute[6] = {CHANGE_ERROR_DISABLEMENT, (uintptr_t)-1};
    uint32_t other = 0;
    arch_tell_valgrind(mute);
    long result =
        KERNEL(futex, address & ~(uintptr_t)3, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other, 0);
    arch_tell_valgrind(unmute);
    return result;
}

bool unwind_page_is_readable(uintptr_t address)
{
    long result = unwind_probe_page(address);
    return result >= 0 || result == -EAGAIN;
}

bool unwind_lasting_page_is_readable(uintptr_t address)
{
    enum { PAGES = 1024, CHANGE_BITS = 24 };
    static uint64_t *known;
    uint64_t page = address / UNWIND_PAGE;
    uint64_t changes = __atomic_load_n(&unwind_memory_changes, __ATOMIC_RELAXED);
    uint64_t entry = page << CHANGE_BITS | changes % (1 << CHANGE_BITS);
    uint64_t *entries = arena_once(&known, PAGES * sizeof *known);
    if (entries && __atomic_load_n(&entries[page % PAGES], __ATOMIC_RELAXED) == entry)
        return true;
    bool is_readable = unwind_page_is_readable(address);
    if (entries && is_readable)
        __atomic_store_n(&entries[page % PAGES], entry, __ATOMIC_RELAXED);
    return is_readable;
}

/* The kernel puts its random bytes above the first thread's frames, and glibc a later thread's
 * descriptor above that thread's. */
static uintptr_t find_top(void)
{
    return KERNEL(gettid) == KERNEL(getpid) ? getauxval(AT_RANDOM) : (uintptr_t)pthread_self();
}

/* Goes upwards: to touch a page below the first thread's stack would make that grow. */
static NOINLINE void extend(uintptr_t stack_pointer, uint32_t changes)
{
    if (!own.top || own.changes != changes) {
        own.low = own.top ?: find_top();
        SIGNAL_FENCE();
        own.top = own.top ?: own.low;
        own.changes = changes;
    }
    uintptr_t low = own.low, first = page_of(stack_pointer);
    if (low - stack_pointer > MOST_NEW_BYTES || first <= own.barrier)
        return;
    for (uintptr_t page = first; page < low; page += UNWIND_PAGE) {
        if (!unwind_page_is_readable(page)) {
            own.barrier = page;
            return;
        }
    }
    own.low = first;
}

struct unwind_window unwind_own_stack(uintptr_t stack_pointer)
{
    uint32_t changes = __atomic_load_n(&unwind_memory_changes, __ATOMIC_RELAXED);
    if (UNLIKELY(stack_pointer - own.low >= own.top - own.low || own.changes != changes ||
                 !own.top))
        extend(stack_pointer, changes);
    if (stack_pointer < own.low || stack_pointer >= own.top - LAST_BYTES)
        return (struct unwind_window){0};
    uintptr_t start = page_of(stack_pointer);
    return (struct unwind_window){start, own.top - LAST_BYTES - start};
}

bool unwind_window_move(struct unwind_window *window, uintptr_t address)
{
    uintptr_t page = page_of(address);
    if (address % sizeof address || !page || !unwind_page_is_readable(address))
        return false;
    if (window->bytes && window->start + window->bytes + LAST_BYTES == page)
        window->bytes += UNWIND_PAGE;
    else
        *window = unwind_window_around(address);
    return true;
}
