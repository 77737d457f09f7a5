/* A condition wait ends by taking its mutex again, inside libc. If the mutex had sleepers when it
 * was let go, and that was after the wait's signal or deadline, the rest of the wait was
 * contention. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_WAITS_RELOCK_H
#define CPROF_PRELOAD_WRAP_WAITS_RELOCK_H

#include <pthread.h>

#include "preload/wrap/call/call.h"

enum { RELOCK_SLOT_BITS = 8 };

/* When a condition was last signalled, or a mutex with sleepers let go. Threads share these without
 * a lock: a collision leaves one wait idle to its end. */
struct relock_moment {
    uint64_t address, ticks;
};

extern HIDDEN struct relock_moment relock_moments[1 << RELOCK_SLOT_BITS];

INLINE struct relock_moment *relock_slot(long address)
{
    return &relock_moments[(uint32_t)address * 0x9e3779b1U >> (32 - RELOCK_SLOT_BITS)];
}

/* Whether a call that is about to be made has a moment to note. Folds away for most rows. */
INLINE bool relock_depends_on(const struct catalog_row *row, const long *arguments)
{
    enum { HAS_SLEEPERS = 2 };
    if (row->effect == DOES_NOTIFY)
        return true;
    if (row->effect != DOES_CONDITION_WAIT &&
        (row->effect != DOES_UNLOCK || row->arguments[0] != ARG_MUTEX))
        return false;
    const pthread_mutex_t *mutex = (pthread_mutex_t *)arguments[row->effect == DOES_CONDITION_WAIT];
    return UNLIKELY(__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) == HAS_SLEEPERS);
}

INLINE void relock_note(long address, uint64_t ticks)
{
    struct relock_moment *moment = relock_slot(address);
    __atomic_store_n(&moment->address, (uint64_t)address, __ATOMIC_RELAXED);
    __atomic_store_n(&moment->ticks, ticks, __ATOMIC_RELAXED);
}

/* For a condition wait that has returned, and is still open: when it began to wait for its mutex,
 * or 0 if it did not. */
uint64_t relock_began(const struct wrap_call *wait);

/* Adds that part of it, as a contended call of cond_relock inside it. */
void relock_record(const struct wrap_call *wait, uint64_t start_ticks);

#endif
