/* The gaps of patterns that have matched nothing in any process. */
#ifndef CPROF_PRELOAD_HOOK_UNMATCHED_H
#define CPROF_PRELOAD_HOOK_UNMATCHED_H

/* Notes them once the program's own modules are hooked, so that a killed run has them too. */
void unmatched_note(void);

/* Adds what the user may have meant. Async-signal-safe. */
void unmatched_explain(void);

#endif
