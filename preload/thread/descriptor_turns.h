/* A file that cprof opens takes the lowest free descriptor, which another thread may be about to
 * count on. So the two take turns. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_DESCRIPTOR_TURNS_H
#define CPROF_PRELOAD_THREAD_DESCRIPTOR_TURNS_H

#include <stdbool.h>
#include <stdint.h>

/* Brackets a call of the program's that makes, replaces or closes a descriptor, or gives a child a
 * copy of them all. The bracket ends once the thread is back at the call's `position` or above it,
 * as after a jump or a cancellation. */
void descriptor_call_begin(uintptr_t position);
void descriptor_call_end(uintptr_t position);

/* Inside a bracket: its call opens a FIFO, and so may never return. It holds nobody up for long. */
void descriptor_call_awaits_peer(void);

/* Whether any thread is in such a bracket, and whether the calling one is. */
bool descriptor_calls_are_under_way(void);
bool descriptor_call_is_open(void);

/* A forked child is in no bracket. */
void descriptor_turns_forget(void);

/* Runs `function`, which may open files for a moment, while no such call is under way. It does not
 * run, and the result is false, if one of them stays blocked or signals cannot be. */
bool descriptor_turn_run(void (*function)(void *), void *argument);

/* The same for a caller that has blocked signals, and must not wait at all. */
bool descriptor_turn_try(void (*function)(void *), void *argument);

#endif
