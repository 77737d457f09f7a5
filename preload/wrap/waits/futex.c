/* What each kind of waiter expects in the word, and finds there when it is woken:
 *
 *   a mutex (Rust, GLib and most others)   2                                 0, 1 or 2
 *   a condition                            a count, which may be 2           a higher one
 *   a reader of Rust's RwLock              the state, with READERS_WAITING   any state
 *   its writer                             a count, just after the state     a higher one
 *   a parked Rust thread                   -1, which is a state too          1 */
#include "preload/wrap/waits/futex.h"

#include <errno.h>
#include <linux/futex.h>

#include "preload/sys/hash.h"
#include "preload/thread/readable.h"
#include "preload/wrap/names/recheck_budget.h"

enum { MUTEX_CONTENDED = 2, NOTIFIED = 1, MOST_READERS = 1 << 16, KNOWN_BITS = 4 };

#define WRITE_LOCKED 0x3fffffffU /* also the mask for the number of readers */
#define READERS_WAITING 0x40000000U
#define WRITERS_WAITING 0x80000000U
#define PARKED UINT32_MAX

/* Some addresses that have shown themselves to be an RwLock's. */
static uintptr_t rwlocks[1 << KNOWN_BITS];

static uintptr_t *slot_of(uintptr_t address)
{
    return &rwlocks[hash_word(0, address) >> (64 - KNOWN_BITS)];
}

static bool is_known_rwlock(uintptr_t address)
{
    return __atomic_load_n(slot_of(address), __ATOMIC_RELAXED) == address;
}

static void remember_rwlock(uintptr_t address)
{
    __atomic_store_n(slot_of(address), address, __ATOMIC_RELAXED);
}

static bool read_word(uintptr_t address, uint32_t *word)
{
    if (recheck_budget_take())
        readable_doubt();
    if (address % sizeof *word || !readable_bytes((const void *)address, sizeof *word))
        return false;
    *word = __atomic_load_n((const uint32_t *)address, __ATOMIC_RELAXED);
    return true;
}

static bool waits_as_rust_locks_do(const long *arguments)
{
    return (int)arguments[1] == FUTEX_WAIT_BITSET_PRIVATE && !arguments[3] &&
           (uint32_t)arguments[5] == FUTEX_BITSET_MATCH_ANY;
}

/* Whether this is the state of an RwLock that is held, and for which such `waiters` wait. */
static bool keeps_out(uint32_t state, uint32_t waiters)
{
    uint32_t holders = state & WRITE_LOCKED;
    return state & waiters && (holders == WRITE_LOCKED ||
                               (holders && holders < MOST_READERS && state & WRITERS_WAITING));
}

static bool is_writer(uintptr_t lock)
{
    uint32_t state;
    return read_word(lock, &state) && keeps_out(state, WRITERS_WAITING) &&
           (state != PARKED || is_known_rwlock(lock));
}

enum suspicion futex_suspect(struct wrap_call *call)
{
    uintptr_t address = (uintptr_t)call->arguments[0];
    uint32_t expected = (uint32_t)call->arguments[2];
    if (((int)call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_LOCK_PI)
        return SUSPECT_LOCK;
    if (waits_as_rust_locks_do(call->arguments)) {
        if (expected == PARKED)
            return is_known_rwlock(address) ? SUSPECT_READER : SUSPECT_PARKED;
        if (keeps_out(expected, READERS_WAITING)) {
            remember_rwlock(address);
            return SUSPECT_LOCK;
        }
        if (is_writer(address - sizeof expected)) {
            call->probe.subject = address - sizeof expected;
            remember_rwlock(call->probe.subject);
            return SUSPECT_WRITER;
        }
    }
    return expected == MUTEX_CONTENDED ? SUSPECT_MUTEX : SUSPECT_NOTHING;
}

bool futex_confirm(const struct wrap_call *call)
{
    uint32_t outcome = call->result.outcome, word;
    uintptr_t address = (uintptr_t)call->arguments[0];
    bool was_woken = !outcome || outcome == EAGAIN;
    if (!was_woken && outcome != EINTR && outcome != ETIMEDOUT)
        return false;
    if (call->suspicion == SUSPECT_LOCK || call->suspicion == SUSPECT_WRITER)
        return true;
    if (!was_woken || !read_word(address, &word))
        return false;
    if (call->suspicion == SUSPECT_MUTEX)
        return word <= MUTEX_CONTENDED;
    if (word == NOTIFIED || word == PARKED)
        return call->suspicion == SUSPECT_READER && word == PARKED;
    remember_rwlock(address);
    return true;
}
