#include "preload/profile/crowd.h"

#include <errno.h>

#include "common/base/kernel.h"
#include "preload/profile/clock.h"
#include "preload/profile/run_settings.h"

enum { BENCH_SEATS = 25, MOST_BENCHES = 400, ENDED_SEATS_TRIED = 16, OTHER_SEATS_TRIED = 4 };
enum { FIRST_BAR_NS = 1000000000, HEAVY_PER_DOUBLING = 64, MOST_DOUBLINGS = 24 };

/* In the pid's half of an owner, where no pid has it. */
#define HELD 0x80000000U

struct bench {
    profile_ref next;
    struct seat seats[BENCH_SEATS];
};
_Static_assert(sizeof(struct bench) <= STORE_TAIL_BYTES, "mapping_at() vouches for no more");

struct cursor {
    struct bench *bench;
    unsigned index, left;
};

static struct cursor first_seat(void)
{
    /* Pairs with the release in store_push(). */
    profile_ref ref = __atomic_load_n(&mapping_store.header->crowd.benches, __ATOMIC_ACQUIRE);
    return (struct cursor){ref ? mapping_at(ref) : NULL, .left = MOST_BENCHES};
}

static struct seat *next_seat(struct cursor *at)
{
    if (at->index == BENCH_SEATS) {
        profile_ref ref = SHARED(at->bench->next);
        at->bench = ref && at->left ? mapping_at(ref) : NULL;
        at->left -= at->left != 0;
        at->index = 0;
    }
    return at->bench && at->bench != (void *)mapping_decoy ? &at->bench->seats[at->index++] : NULL;
}

void crowd_count_entry(void)
{
    enum { MANY = 2000, SOME = 500, FEW = 32, LARGE_BYTES = 12 << 20 };
    struct profile_crowd *crowd = &mapping_store.header->crowd;
    uint32_t entries = __atomic_add_fetch(&crowd->entries, 1, __ATOMIC_RELAXED);
    uint64_t used = SHARED(mapping_store.header->used_bytes);
    bool is_crowded = entries >= MANY || (entries >= SOME && used > LARGE_BYTES) ||
                      (entries >= FEW && used > mapping_store.header->capacity_bytes / 2);
    /* A timeline's events must stay with their own process. */
    if (is_crowded && !run_settings.timeline_bytes && !crowd_has_formed())
        __atomic_store_n(&crowd->since_ticks, clock_now() ?: 1, __ATOMIC_RELAXED);
}

static bool change_hands(struct seat *seat, uint64_t from, uint64_t to)
{
    /* Pairs with the release in crowd_free(). A process's end orders its stores by itself. */
    return __atomic_compare_exchange_n(&seat->owner, &from, to, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_RELAXED);
}

/* A process goes on counting after it has noted its end, so only the kernel can tell. */
static bool take_from_the_dead(struct seat *seat, uint64_t old, uint64_t owner)
{
    int32_t pid = (int32_t)((uint32_t)old & ~HELD);
    if (!pid || KERNEL(kill, pid, 0) != -ESRCH) {
        /* It may live long in another program, and is no longer the first to be asked. */
        seat->has_ended = false;
        return false;
    }
    if (!change_hands(seat, old, owner))
        return false;
    seat->cpu_ns = 0;
    return true;
}

static bool could_follow(const struct seat *seat, uint64_t kind, uint64_t old, uint64_t owner)
{
    return SHARED(seat->kind) == kind && (!old || old >> 32 == owner >> 32);
}

/* Also counts the seats whose owners seem to be running. */
static struct seat *take_ended(uint64_t kind, uint64_t owner, unsigned *running)
{
    unsigned tries = 0;
    struct cursor at = first_seat();
    for (struct seat *seat; (seat = next_seat(&at));) {
        uint64_t old = SHARED(seat->owner);
        if (!could_follow(seat, kind, old, owner))
            continue;
        /* An earlier program with the caller's own pid is over. */
        if (!old || (old == owner && kind != SEAT_OF_LAUNCH)) {
            if (change_hands(seat, old, owner))
                return seat;
        } else if (!SHARED(seat->has_ended)) {
            ++*running;
        } else if (tries++ < ENDED_SEATS_TRIED && take_from_the_dead(seat, old, owner)) {
            return seat;
        }
    }
    return NULL;
}

/* A process can be killed with nobody to see it. Each caller tries a different few. */
static struct seat *take_abandoned(uint64_t kind, uint64_t owner, unsigned running)
{
    unsigned step = running / OTHER_SEATS_TRIED + 1, place = (unsigned)owner;
    struct cursor at = first_seat();
    for (struct seat *seat; (seat = next_seat(&at));) {
        uint64_t old = SHARED(seat->owner);
        if (could_follow(seat, kind, old, owner) && !SHARED(seat->has_ended) &&
            place++ % step == 0 && take_from_the_dead(seat, old, owner))
            return seat;
    }
    return NULL;
}

static struct seat *take_new(uint64_t kind, uint64_t owner)
{
    struct cursor at = first_seat();
    for (struct seat *seat; (seat = next_seat(&at));) {
        uint64_t unused = 0;
        if (!SHARED(seat->kind) &&
            __atomic_compare_exchange_n(&seat->kind, &unused, kind, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) &&
            change_hands(seat, 0, owner))
            return seat;
    }
    profile_ref ref =
        at.left ? store_claim(&mapping_store, sizeof(struct bench), PROFILE_REF_UNIT, STORE_DETAIL)
                : 0;
    if (!ref)
        return NULL;
    struct bench *bench = mapping_at(ref);
    bench->seats[0] = (struct seat){owner, .kind = kind};
    store_push(&mapping_store.header->crowd.benches, &bench->next, ref);
    return bench->seats;
}

struct seat *crowd_take(uint64_t kind, uint64_t owner)
{
    unsigned running = 0;
    struct seat *seat = take_ended(kind, owner, &running);
    if (!seat && running)
        seat = take_abandoned(kind, owner, running);
    if (seat)
        seat->has_ended = false;
    return seat ?: take_new(kind, owner);
}

void crowd_visit(uint64_t owner, void (*visit)(struct seat *seat, void *context), void *context)
{
    struct cursor at = first_seat();
    for (struct seat *seat; (seat = next_seat(&at));) {
        /* A spawner and its child each store an owner and then look for the other's. With this
         * ordering on both sides, at least one of them finds it. */
        if (owner && __atomic_load_n(&seat->owner, __ATOMIC_SEQ_CST) == owner)
            visit(seat, context);
    }
}

bool crowd_hold(struct seat *seat, uint64_t owner)
{
    return change_hands(seat, owner, owner | HELD);
}

void crowd_free(struct seat *seat)
{
    /* Pairs with change_hands(): the next owner finds the object as it was left. */
    __atomic_store_n(&seat->owner, 0, __ATOMIC_RELEASE);
}

bool crowd_is_heavy(uint64_t start_ticks, uint64_t now_ticks)
{
    uint32_t doublings = SHARED(mapping_store.header->crowd.heavy_processes) / HEAVY_PER_DOUBLING;
    return doublings < MOST_DOUBLINGS && now_ticks > start_ticks &&
           clock_to_ns(now_ticks - start_ticks) >= (uint64_t)FIRST_BAR_NS << doublings &&
           SHARED(mapping_store.header->used_bytes) < mapping_store.limit_bytes / 4 * 3;
}

void crowd_count_heavy(void)
{
    __atomic_fetch_add(&mapping_store.header->crowd.heavy_processes, 1, __ATOMIC_RELAXED);
}
