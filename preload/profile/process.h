/* This process's entry in the profile. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_PROCESS_H
#define CPROF_PRELOAD_PROFILE_PROCESS_H

#include <stdbool.h>

#include "common/format/format.h"
#include "preload/sys/compiler.h"

/* Set once the runtime is ready. When the profile was full it is process_unlisted, which is private
 * memory and has no ref. */
extern HIDDEN struct profile_process *process_self;
extern HIDDEN struct profile_process process_unlisted;

/* The pid to act on, since the entry's is another process's to change. 0 if it is unknown. */
extern HIDDEN int32_t process_pid;

/* Enters a new program. */
void process_start(const char *program, int rank);

/* Enters the child of a fork. */
void process_forked(void);

/* An entry for the calling vfork child, or NULL. */
struct profile_process *process_borrowing_child(const struct profile_process *parent);

/* Gives this process an entry that no other will take over, if it has a seat and has proved heavy.
 * Returns whether that is a new one, which it can only be with `can_move`. */
bool process_leave_crowd(bool can_move);

bool process_is_listed(const struct profile_process *process);

/* Whether this is the process with which the run began, whatever program it runs now. */
bool process_is_first(void);

/* Notes that a program ends, or that it runs on after all. */
void process_set_state(struct profile_process *process, enum process_state state, int exit_status);

#endif
