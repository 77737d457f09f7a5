/* The library's start and end in one program. */
#ifndef CPROF_PRELOAD_CORE_RUNTIME_H
#define CPROF_PRELOAD_CORE_RUNTIME_H

#include <stdbool.h>

#include "common/settings.h"
#include "common/store.h"
#include "preload/sys/compiler.h"

/* Both are valid once runtime_ready() has returned true. Their strings are our own copies. */
extern HIDDEN struct settings runtime_settings;
extern HIDDEN struct store runtime_store;

/* Starts the runtime, or notices a fork, if that is still to do. False when this program runs
 * untraced, and for a call made by the start itself. Async-signal-safe. */
bool runtime_ready(void);

/* Runs `finish` once in each process as it ends by exit or _exit, before any table is printed.
 * It must be async-signal-safe. There is room for four. */
void runtime_at_finish(void (*finish)(void));

/* Notes the end of the process, and prints the table if that falls to it. */
void runtime_finish(int status);

static inline void *runtime_at(profile_ref ref)
{
    return store_at(&runtime_store, ref);
}

static inline profile_ref runtime_ref(const void *object)
{
    return (profile_ref)((size_t)((const char *)object - (const char *)runtime_store.header) /
                         PROFILE_REF_UNIT);
}

#endif
