/* The end of a process: noting it, and printing the table. Async-signal-safe. */
#ifndef CPROF_PRELOAD_RUNTIME_ENDING_H
#define CPROF_PRELOAD_RUNTIME_ENDING_H

#include <stdbool.h>

/* Notes the end of the process, and prints the table if that falls to it. */
void ending_finish(int status);

/* Does the part of that which may still use stdio. Returns whether calls after the rest would be
 * missed, by the table or by the writing of a staged profile. */
bool ending_prepare(void);

/* As ending_finish(), for a process that is about to fork a child to go on in its place. */
void ending_hand_over(void);

/* Stops tracing this process for good: it touches the profile no more. Open calls end unseen. */
void ending_abandon(void);

/* Stops tracing this process until the next attachment. Open calls stay open in the profile. */
void ending_detach(void);

/* Runs `finish` once in each process as it ends by exit or _exit, before any table is printed.
 * It must be async-signal-safe. There is room for four. */
void ending_at_process_end(void (*finish)(void));

/* Whether the caller is in the process that prints the table. */
bool ending_is_reporter(void);

/* Prints the table now, for a program that is about to close stderr for good. */
void ending_report_early(void);

#endif
