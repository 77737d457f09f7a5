/* What each descriptor names. Calls that make one say so; for the rest the kernel is asked on first
 * use, which covers inherited descriptors and functions outside the catalog. libc, io_uring and
 * inline system calls close and make descriptors unseen, so a name is checked against the kernel's
 * file as often as preload/wrap/names/recheck_budget.h permits. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_DESCRIPTORS_H
#define CPROF_PRELOAD_WRAP_NAMES_DESCRIPTORS_H

#include <sys/stat.h>

#include "preload/wrap/names/name.h"

/* 0 for a descriptor that is not open. */
file_name descriptors_name(int descriptor);

/* What is known already, or 0, without adding to its weight. */
file_name descriptors_known(int descriptor);

/* The same with no check, for a caller that recheck_budget_refuses() one. */
file_name descriptors_peek(int descriptor);

/* shared_probe_enter() for a call on a descriptor. It also declines if a check is due. */
struct probe_token descriptors_enter(uint32_t op, uintptr_t site, uintptr_t position,
                                     int descriptor);

/* Asks the kernel. `earned` is as for name_of_text(). */
file_name descriptors_resolve(int descriptor, bool earned);

/* Names a descriptor that has just been connected or bound. With 0, the kernel will be asked. */
void descriptors_set(int descriptor, file_name name);

/* The same for one that has just been made. */
void descriptors_add(int descriptor, file_name name);

/* Call before descriptors are closed or replaced. It makes the last check on those that need one,
 * since calls on them may have gone unchecked. */
void descriptors_let_go(unsigned first, unsigned last);
bool descriptors_needs_last_check(int descriptor);

/* Likewise, before the program ends. */
void descriptors_check_all(void);

/* For one that is closed. */
void descriptors_forget(int descriptor);

/* Learns from the program's own fstat what would otherwise take one of ours. */
void descriptors_note_status(int descriptor, const struct stat *status);

/* Whether a descriptor that has a name is a FIFO. The kernel is asked once at most. */
bool descriptors_is_fifo(int descriptor);

void descriptors_forget_range(unsigned first, unsigned last);

void descriptors_copy(int from, int to);

/* Forgets the descriptors at or beneath a path, which has been renamed. */
void descriptors_forget_path(file_name path);

#endif
