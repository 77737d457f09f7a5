/* The library's start and end in one program. */
#ifndef CPROF_PRELOAD_CORE_RUNTIME_H
#define CPROF_PRELOAD_CORE_RUNTIME_H

#include <stdbool.h>

#include "common/settings.h"
#include "preload/core/mapping.h"
#include "preload/sys/compiler.h"

/* Valid once runtime_ready() has returned true. Its strings are our own copies. */
extern HIDDEN struct settings runtime_settings;

/* Starts the runtime, or notices a fork, if that is still to do. False when this program runs
 * untraced, and for a call made by the start itself. Async-signal-safe. */
bool runtime_ready(void);

/* Whether the start has found that this program cannot be traced. */
bool runtime_is_untraced(void);

/* Tells later programs how to join. Call it once libc has set `environ`, and before any launch. */
void runtime_publish(void);

/* Call in the child of a fork, where the gate's page may not have been wiped. */
void runtime_forked(void);

/* Runs `finish` once in each process as it ends by exit or _exit, before any table is printed.
 * It must be async-signal-safe. There is room for four. */
void runtime_at_finish(void (*finish)(void));

/* Whether the caller is in the process that prints the table. */
bool runtime_is_reporter(void);

/* Prints the table now, for a program that is about to close stderr for good. */
void runtime_report_early(void);

/* Gives back the address space of the profile beyond `bytes`, or beyond what is in use. */
void runtime_shrink(uint64_t bytes);

/* Stops tracing this process for good: it touches the profile no more. Open calls end unseen. */
void runtime_abandon(void);

/* As runtime_finish(), for a process that is about to fork a child to go on in its place. */
void runtime_hand_over(void);

/* Notes the end of the process, and prints the table if that falls to it. */
void runtime_finish(int status);

/* The string of a profile_text, or NULL for 0. */
static inline const char *runtime_text(profile_ref ref)
{
    return ref ? ((const struct profile_text *)runtime_at(ref))->bytes : NULL;
}

#endif
