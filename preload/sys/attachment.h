/* What the whole library must know when `cprof attach` has loaded it into a running program.
 *
 * It is never unloaded, since threads may be blocked beneath its frames. So each attachment begins
 * by giving every variable its first value again (preload/attach/renewal.h), but for those that are
 * LASTING. A thread does the same for its own variables when it next comes by. Async-signal-safe.
 */
#ifndef CPROF_PRELOAD_SYS_ATTACHMENT_H
#define CPROF_PRELOAD_SYS_ATTACHMENT_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "preload/sys/compiler.h"

/* For a variable that stands for something outside the library, such as a registered handler. */
#define LASTING __attribute__((section("cprof_lasting")))

struct attachment {
    uint32_t number;            /* of the latest, from 1; 0 in a program that was started traced */
    void (*renew_thread)(void); /* these two are set before the first */
    void (*check_command)(void);
    uintptr_t stopped_at; /* where the thread that the command has borrowed will go on */
};

extern HIDDEN struct attachment attachment;

/* The attachment to which the calling thread's variables belong. */
extern HIDDEN THREAD_LOCAL uint32_t attachment_of_thread;

INLINE bool attachment_thread_is_stale(void)
{
    return UNLIKELY(attachment_of_thread != attachment.number);
}

/* Call before the thread's variables are relied on. */
INLINE void attachment_renew_thread(void)
{
    if (attachment_thread_is_stale())
        attachment.renew_thread();
}

/* Stops the tracing if the command has gone. Call it only where no lock of ours is held. */
INLINE void attachment_check_command(void)
{
    if (UNLIKELY(attachment.number))
        attachment.check_command();
}

/* Whether `cprof attach` loaded this library, even if no attachment has begun. `self` is its entry
 * in the loader's list, or NULL. */
bool attachment_loaded_us(const struct link_map *self);

#endif
