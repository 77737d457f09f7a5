/* Seats: how a crowded run reuses its entries. Each holds a process's entry or a launch, for one
 * owner at a time. A seat changes hands by one compare-and-swap, and only once the kernel says that
 * its owner has gone, so an entry never has two writers and a kill loses no seat.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_CROWD_H
#define CPROF_PRELOAD_PROFILE_CROWD_H

#include "preload/profile/mapping.h"

struct seat {
    uint64_t owner;      /* crowd_owner(); 0 while it is free */
    uint64_t kind;       /* what may follow what; 0 before its first use */
    profile_ref object;  /* 0 until the owner has made one */
    uint32_t has_ended;  /* a hint that the owner may have gone */
    uint64_t gone_ticks; /* when a parent saw that; may be an earlier owner's */
    uint64_t cpu_ns;     /* what its owner's main thread had used by an exec */
};

/* Any other kind is a program's. */
enum { SEAT_OF_LAUNCH = 1 };

/* 0 for a process that cannot be told from others, and so gets no seat. */
static inline uint64_t crowd_owner(int32_t pid, uint32_t pid_namespace)
{
    return pid > 0 && pid_namespace ? (uint64_t)pid_namespace << 32 | (uint32_t)pid : 0;
}

static inline bool crowd_has_formed(void)
{
    return SHARED(mapping_store.header->crowd.since_ticks);
}

/* Counts a process or a launch that has an entry of its own, which may make the run crowded. */
void crowd_count_entry(void);

/* A seat of this kind whose owner has gone, or else a new one. NULL when there is no room. */
struct seat *crowd_take(uint64_t kind, uint64_t owner);

/* Calls `visit` for each seat that `owner` has. */
void crowd_visit(uint64_t owner, void (*visit)(struct seat *seat, void *context), void *context);

/* Keeps others from freeing or taking a seat while its owner lives. False if one of them has. */
bool crowd_hold(struct seat *seat, uint64_t owner);
void crowd_free(struct seat *seat);

/* Whether a process that began then has lived long enough for an entry of its own. The bar rises
 * with each one that is counted, so their number is bounded. */
bool crowd_is_heavy(uint64_t start_ticks, uint64_t now_ticks);
void crowd_count_heavy(void);

#endif
