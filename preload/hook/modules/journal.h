/* The words of the program's modules that an attachment has changed, so that they can be put back.
 */
#ifndef CPROF_PRELOAD_HOOK_MODULES_JOURNAL_H
#define CPROF_PRELOAD_HOOK_MODULES_JOURNAL_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Pages that are not writable, and the protection that they have. All zeros for none. */
struct window {
    uintptr_t start, bytes;
    int protection;
};

struct journal_entry {
    const void **word;
    const void *before, *after;
    const struct link_map *module;
    struct window window;
};

/* Whoever changes a page's protection, or the journal, holds this, with signals blocked. It is
 * async-signal-safe, and a forked child finds it free. */
void journal_lock(void);
void journal_unlock(void);

/* False, once the words have been put back or if memory is out: the change must not be made. */
bool journal_add(struct journal_entry entry);

/* Calls `undo` for each entry, the latest first, whose word is still there and still as changed. */
void journal_undo(void (*undo)(const struct journal_entry *entry));

#endif
