#include "preload/core/seclusion.h"

#include <errno.h>
#include <pthread.h>

#include "common/nanoseconds.h"
#include "preload/arch/arch.h"
#include "preload/core/lane.h"
#include "preload/sys/arena.h"
#include "preload/sys/signals.h"

enum { STACK_BYTES = 128 << 10, PAUSE_NS = 20000, MOST_PAUSES = 5000 };

struct errand {
    void (*function)(void *);
    void *argument;
};

static char *stack;
static const struct lane_locals *owner;
/* The owner has kept us waiting too long. It may not exist, after a fork that ran no handlers; or
 * it may be forking, and waiting for a lock that our thread holds. */
static bool stuck;

static bool take_turn(void)
{
    for (int pauses = 0;; pauses++) {
        const struct lane_locals *nobody = NULL;
        /* Pairs with the release in end_turn(). */
        if (__atomic_compare_exchange_n(&owner, &nobody, &lane_locals, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            __atomic_store_n(&stuck, false, __ATOMIC_RELAXED);
            return true;
        }
        if (pauses == MOST_PAUSES)
            __atomic_store_n(&stuck, true, __ATOMIC_RELAXED);
        if (__atomic_load_n(&stuck, __ATOMIC_RELAXED))
            return false;
        nanoseconds_sleep(PAUSE_NS);
    }
}

static bool has_turn(void)
{
    return __atomic_load_n(&owner, __ATOMIC_RELAXED) == &lane_locals;
}

static void end_turn(void)
{
    if (has_turn())
        __atomic_store_n(&owner, NULL, __ATOMIC_RELEASE);
}

static void before_fork(void)
{
    if (!has_turn())
        take_turn();
}

static void run_guarded(void *argument)
{
    const struct errand *errand = argument;
    int kept = errno;
    guard_raise();
    errand->function(errand->argument);
    guard_lower();
    errno = kept;
}

static void run_saving_vectors(void *errand)
{
    arch_call_saving_vectors(run_guarded, errand);
}

bool seclusion_run(void (*function)(void *), void *argument)
{
    uint64_t mask = signals_block(SIGNALS_ALL);
    if (mask == SIGNALS_ALL)
        return false;
    bool forking = has_turn(), allowed = forking || take_turn();
    if (allowed)
        arch_call_on_stack(run_saving_vectors, &(struct errand){function, argument},
                           stack + STACK_BYTES);
    if (!forking)
        end_turn();
    signals_restore(mask);
    return allowed;
}

bool seclusion_start(void)
{
    stack = arena_claim(STACK_BYTES);
    return stack && !pthread_atfork(before_fork, end_turn, end_turn);
}
