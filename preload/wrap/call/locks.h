/* Contention and hold times. Contention is read from glibc's own lock words, so the program makes
 * exactly the calls that it would alone. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_CALL_LOCKS_H
#define CPROF_PRELOAD_WRAP_CALL_LOCKS_H

#include <pthread.h>

#include "common/format/catalog.h"
#include "preload/profile/clock.h"
#include "preload/profile/mapping.h"
#include "preload/record/fast.h"
#include "preload/record/probe_call.h"
#include "preload/thread/lane.h"

enum lock_state { LOCK_FREE, LOCK_OURS, LOCK_TAKEN };

/* The state of the lock that a DOES_LOCK, DOES_TRYLOCK or DOES_READLOCK call is about to ask for.
 */
INLINE enum lock_state lock_state_before(const struct catalog_row *row, long address)
{
    enum { WRITE_PHASE = 1, WRITE_LOCKED = 2, READER_SHIFT = 3 };
    if (row->arguments[0] == ARG_RWLOCK) {
        const pthread_rwlock_t *lock = (const pthread_rwlock_t *)address;
        unsigned word = __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);
        if (row->effect != DOES_READLOCK)
            return word & WRITE_LOCKED || word >> READER_SHIFT ? LOCK_TAKEN : LOCK_FREE;
        if (LIKELY(!(word & WRITE_LOCKED)))
            return LOCK_FREE;
        /* With this kind, a writer that is only waiting keeps new readers out. */
        bool writers_first = lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
        return word & WRITE_PHASE || writers_first ? LOCK_TAKEN : LOCK_FREE;
    }
    const pthread_mutex_t *mutex = (const pthread_mutex_t *)address;
    if (LIKELY(!__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED)))
        return LOCK_FREE;
    int owner = __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
    return lane_locals.own && owner == lane_locals.own->tid ? LOCK_OURS : LOCK_TAKEN;
}

/* Whether a mutex that looked free was taken first by another thread: glibc leaves 2 in the word
 * of an ordinary mutex when it had to queue for it. */
INLINE bool lock_had_to_queue(const struct catalog_row *row, long address)
{
    enum { ROBUST_OR_PRIORITY = 0x70 };
    const pthread_mutex_t *mutex = (const pthread_mutex_t *)address;
    return row->effect == DOES_LOCK && row->arguments[0] == ARG_MUTEX &&
           UNLIKELY(__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) == 2) &&
           !(mutex->__data.__kind & ROBUST_OR_PRIORITY);
}

/* Begins a call on a lock that is too light for a record of its own. The token has no record if
 * that is not so, or if the inline path cannot do it. */
struct probe_token locks_enter_folded(uint32_t op, uintptr_t site, uintptr_t position,
                                      uint64_t lock, uint64_t key);

bool holds_make_room(struct lane *lane);

INLINE void holds_set_count(struct lane *lane, uint32_t count)
{
    lane->hold_count = count;
    /* Pairs with a reader's acquire of the count: a counted hold is whole. */
    __atomic_store_n(&lane->thread->hold_count, count, __ATOMIC_RELEASE);
}

/* Holds change only while their lane is busy, so that a handler that forks gives its child a copy
 * (preload/runtime/fork_copy.h). This and holds_remove() are for a lane that is so already. */
INLINE void holds_append(struct lane *lane, struct profile_hold hold)
{
    if (UNLIKELY(lane->hold_count >= lane->hold_capacity) && !holds_make_room(lane))
        return;
    uint32_t count = lane->hold_count;
    lane->holds[count] = hold;
    holds_set_count(lane, count + 1);
}

/* How many acquisitions one timed hold stands for. Only a sampled record has a weight. */
INLINE uint32_t holds_weight(const struct profile_record *record)
{
    return LIKELY(record->quick_count) || !record->weight ? 1 : record->weight;
}

INLINE uint32_t holds_count(const struct lane *lane)
{
    return lane ? lane->hold_count : 0;
}

INLINE bool holds_include(const struct lane *lane, uint64_t address)
{
    for (uint32_t i = holds_count(lane); i--;)
        if (lane->holds[i].address == address)
            return true;
    return false;
}

/* Moves the latest hold of a lock to the end of the list. False if there is none. */
bool holds_bring_last(struct lane *lane, uint64_t address);

/* Ends the latest hold of a lock, at `ticks` or else now. Returns it, or NULL if it is not held
 * here; that stays valid until the next hold is added. */
INLINE const struct profile_hold *holds_remove(struct lane *lane, uint64_t address, uint64_t ticks)
{
    uint32_t count = lane->hold_count;
    if (UNLIKELY(!count))
        return NULL;
    uint32_t last = count - 1;
    const struct profile_hold *hold = &lane->holds[last];
    if (UNLIKELY(hold->address != address) && !holds_bring_last(lane, address))
        return NULL;
    if (LIKELY(hold->start_ticks)) {
        if (UNLIKELY(!ticks))
            ticks = clock_now();
        struct profile_record *record = lane_at(lane, SHARED(hold->record));
        if (LIKELY(ticks > hold->start_ticks))
            record->amount += (ticks - hold->start_ticks) * hold->weight;
    }
    holds_set_count(lane, last);
    return hold;
}

/* fast_leave() for a call that has taken a lock, or let it go. */
INLINE bool locks_leave(bool acquires, uint64_t lock, struct probe_token token, uintptr_t position)
{
    uint64_t end_ticks;
    struct lane *lane = fast_leave_busy(position, 0, &end_ticks);
    if (UNLIKELY(!lane))
        return false;
    if (acquires)
        holds_append(lane, (struct profile_hold){lock, end_ticks, mapping_ref(token.record),
                                                 holds_weight(token.record)});
    else
        holds_remove(lane, lock, token.start_ticks);
    lane_release(lane);
    return true;
}

/* holds_append() outside a probe. `lane` is lane_locals.own from while the call was still open, and
 * so the one that has the hold's record. A child that was forked since then adds nothing. */
void holds_add(struct lane *lane, struct profile_hold hold);

/* holds_remove() outside a probe, in the calling thread's own lane. */
const struct profile_hold *holds_release(uint64_t address, uint64_t ticks);

#endif
