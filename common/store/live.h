/* Whether a profile may still have a writer. Doubt counts as yes. Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_LIVE_H
#define CPROF_COMMON_STORE_LIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Shows that the caller writes to the file. A mapping keeps that up once `fd` is closed. */
void store_hold(long fd);

/* `fd` is open for reading, at least. False for a file that is no profile. */
bool store_may_have_writer(long fd);

/* The opposite, for one who means to move, rewrite or remove the file, and has it open for reading
 * and writing. After true, and until `fd` is closed, no process joins and no other caller gets
 * true; and counts that were left in shared memory have been written to the file, if they fit. */
bool store_lock_if_finished(long fd);

/* Whether one of these pids, of the namespace where the run began, is a live process of the run.
 * `fd` is the file that it counts in. */
bool store_has_any_of(long fd, const int32_t *pids, size_t count);

/* Whether a program has just been launched, and may yet join. No lock tells of that. */
bool store_awaits_program(long fd);

/* For a staged profile: writes the counts to the file, unless a writer is left to do that later.
 * Returns 0 or -errno. */
long store_write_out_if_last(long fd);

#endif
