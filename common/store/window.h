/* The part of a profile that a traced process has mapped. Another process may limit its address
 * space at any time, and nothing tells of that. So it maps little more than is in use, at a place
 * with nothing above it, and grows that where it lies. Lock-free and async-signal-safe. */
#ifndef CPROF_COMMON_STORE_WINDOW_H
#define CPROF_COMMON_STORE_WINDOW_H

#include "common/store/mapped.h"

/* Maps a profile of `bytes`, or as much of it as the limit on address space leaves room for: a
 * file's, or without one, memory's. Its first `used` bytes are there at once. Returns 0 or -errno.
 */
long window_open(struct store *store, long fd, uint64_t bytes, uint64_t used);

/* Keeps read-ahead and core dumps off what is mapped. What it grows by inherits that. */
void window_advise(const struct store *store);

/* Lets read-ahead in for a while, or keeps it off again. */
void window_allow_read_ahead(const struct store *store, bool allows);

/* Makes sure that the first `bytes` are mapped, and returns whether they are. Where the mapping
 * cannot grow, limit_bytes comes down. */
bool window_reach(struct store *store, uint64_t bytes);

/* Likewise for all that any process has claimed so far. */
void window_reach_used(struct store *store);

/* Maps all that the process may ever use, so that mapped_bytes grows no more. */
void window_reach_all(struct store *store);

/* Unmaps it. */
void window_close(struct store *store);

/* Lowers limit_bytes, unless it is lower. Unmaps nothing. */
void window_limit(struct store *store, uint64_t bytes);

/* How much of the limit on its address space a process can spare for the profile. */
uint64_t window_address_share(void);

#endif
