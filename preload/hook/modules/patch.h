/* Writing to a module's memory, read-only or not, during a visit. */
#ifndef CPROF_PRELOAD_HOOK_MODULES_PATCH_H
#define CPROF_PRELOAD_HOOK_MODULES_PATCH_H

#include "preload/hook/modules/journal.h"
#include "preload/hook/modules/module.h"

/* Stores a word that other threads may be reading. False if the kernel will not allow it. */
bool patch_word(const struct module *module, void *word, const void *value);

/* The same for a word of code that is not aligned. It must lie in one cache line, and the processor
 * must store such a word at once, as x86-64 does. */
bool patch_bytes(const struct module *module, void *word, const void *value);

/* Gives the pages that were written to their protection back. */
void patch_finish(void);

/* Puts back every word that an attachment has changed, and lets none be changed again. The caller
 * holds the journal's lock, and needs no visit. Async-signal-safe. */
void patch_undo_all(void);

#endif
