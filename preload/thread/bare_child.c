#include "preload/thread/bare_child.h"

#include <errno.h>
#include <sys/auxv.h>

#include "common/base/kernel.h"
#include "preload/arch/arch.h"
#include "preload/profile/gate.h"
#include "preload/sys/arena.h"
#include "preload/sys/confine.h"
#include "preload/sys/signals.h"

enum { MOST_POINTERS = 1024 };

static struct child {
    uintptr_t thread_pointer, word;
    uint32_t users; /* 0: the place is free */
} * children;
static uint32_t places_used, expected;

/* Children for which there was no place. While there is one, any caller may be bare. */
static struct child unplaced;

/* Read beforehand, since a bare child cannot rely on libc. */
static unsigned long capabilities;

static struct child *find(uintptr_t thread_pointer)
{
    /* Both pair with the releases in place(): a used place has its pointer. */
    for (uint32_t i = __atomic_load_n(&places_used, __ATOMIC_ACQUIRE); i--;)
        if (__atomic_load_n(&children[i].users, __ATOMIC_ACQUIRE) &&
            children[i].thread_pointer == thread_pointer)
            return &children[i];
    return NULL;
}

static void place(uintptr_t thread_pointer)
{
    children = children ?: arena_claim(MOST_POINTERS * sizeof *children);
    struct child *child = find(thread_pointer);
    for (uint32_t i = 0; children && !child && i < MOST_POINTERS; i++) {
        if (children[i].users)
            continue;
        child = &children[i];
        child->thread_pointer = thread_pointer;
        if (i == places_used)
            __atomic_store_n(&places_used, i + 1, __ATOMIC_RELEASE);
    }
    __atomic_fetch_add(&(child ?: &unplaced)->users, 1, __ATOMIC_RELEASE);
}

/* The detour must not be lifted for one child just as it is laid for another. */
static uint64_t lock(void)
{
    uint64_t mask = signals_block(SIGNALS_ALL);
    /* Pairs with the release in unlock(). */
    while (__atomic_exchange_n(&gate.bare_lock, 1, __ATOMIC_ACQUIRE))
        KERNEL(sched_yield);
    return mask;
}

static void unlock(uint64_t mask)
{
    gate_set_detour(DETOUR_BARE, expected);
    __atomic_store_n(&gate.bare_lock, 0, __ATOMIC_RELEASE);
    signals_restore(mask);
}

void bare_expect(uintptr_t thread_pointer)
{
    uint64_t mask = lock();
    place(thread_pointer);
    expected++;
    unlock(mask);
}

void bare_forget(uintptr_t thread_pointer)
{
    uint64_t mask = lock();
    __atomic_fetch_sub(&(find(thread_pointer) ?: &unplaced)->users, 1, __ATOMIC_RELAXED);
    expected--;
    unlock(mask);
}

bool bare_is_own_pointer(uintptr_t thread_pointer)
{
    if (!bare_is_caller()) {
        int error = errno;
        capabilities = getauxval(AT_HWCAP2);
        errno = error;
    }
    uintptr_t own = 0;
    return arch_thread_pointer(capabilities, !confine_state(), &own) && own == thread_pointer;
}

uintptr_t *bare_word(void)
{
    uintptr_t own = 0;
    if (!arch_thread_pointer(capabilities, !confine_state(), &own))
        return &unplaced.word;
    struct child *child = find(own);
    if (child)
        return &child->word;
    return __atomic_load_n(&unplaced.users, __ATOMIC_RELAXED) ? &unplaced.word : NULL;
}
