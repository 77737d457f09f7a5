/* The writing side of a profile file: where it goes, creating and joining it, and space in it.
 * Async-signal-safe; no descriptor stays open; the mapping never moves. */
#ifndef CPROF_COMMON_STORE_STORE_H
#define CPROF_COMMON_STORE_STORE_H

#include <stddef.h>

#include "common/base/text.h"
#include "common/settings/settings.h"
#include "common/store/mapped.h"

/* Creates the profile for a run of `program` as `pid`, and fills the header but for its clock,
 * stderr and reporter fields. Where the path cannot be had, the profile goes beside it, else to the
 * default folder, else to shared anonymous memory, and `problem` gets one line that names the cause
 * and the place. Returns -errno if even that fails. */
int store_create(struct store *store, const struct settings *settings, char *const *environment,
                 const char *program, int pid, struct text *problem);

/* The value of CPROF_JOIN with which another program joins this profile: "RUN_ID:PATH", or with
 * a key "RUN_ID+KEY:PATH". */
void store_ticket(const struct store *store, struct text *ticket);

/* The part of a ticket that can be shown: its path, or all of a bad one. */
const char *store_path_in_ticket(const char *ticket);

/* Maps the profile that a ticket names. -ESTALE if another run's file is there. Under an
 * address-space limit, what other processes claim later may lie beyond limit_bytes. */
int store_join(struct store *store, const char *ticket);

/* Maps the file that a run counts in, through a descriptor that stays the caller's. Whoever gave it
 * completes a staged profile. Returns as store_join() does. */
int store_join_descriptor(struct store *store, int fd, uint64_t run_id);

/* Whether a program that the caller starts could open the profile, or be handed an annex. */
bool store_is_within_reach(const struct store *store);

/* Says that the caller is about to end. If it is the last writer of a staged profile, it writes the
 * file; so does every writer once the staging file has lost its name. The mapping stays usable.
 * Returns 0 or -errno. */
int store_leave(struct store *store);

/* Moves a profile that store_create() has just left in memory into an empty file. */
int store_move(struct store *store, int fd);

/* Adds a text, not interned, to a profile that nobody has joined yet. The first few paths fit. */
profile_ref store_first_text(struct store *store, const char *string);

enum store_need {
    STORE_DETAIL,
    STORE_ESSENTIAL, /* may use the headroom: what keeps totals exact when the profile is full */
};

/* Claims zeroed space that can be written without SIGBUS, or returns 0 when the profile or the disk
 * is full. `align` is a power of two, at least PROFILE_REF_UNIT. Lock-free across processes. */
profile_ref store_claim(struct store *store, size_t size, size_t align, enum store_need need);

/* Makes every writer keep this much more space committed, so that claims need no system call. */
void store_keep_headroom(struct store *store, uint64_t bytes);

static inline void *store_at(const struct store *store, profile_ref ref)
{
    return (char *)store->header + (size_t)ref * PROFILE_REF_UNIT;
}

/* Pushes the element at `ref`, whose link is *next, on a list in the profile. */
static inline void store_push(profile_ref *head, profile_ref *next, profile_ref ref)
{
    *next = __atomic_load_n(head, __ATOMIC_RELAXED);
    /* Pairs with a reader's acquire of the head: a listed element is whole. */
    while (
        !__atomic_compare_exchange_n(head, next, ref, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
}

#endif
