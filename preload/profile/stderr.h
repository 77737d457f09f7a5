/* Finding the user's stderr, whatever the program has done with descriptor 2. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_STDERR_H
#define CPROF_PRELOAD_PROFILE_STDERR_H

/* A descriptor for the user's stderr, or -1 if the program has left none. */
int stderr_find(void);

/* Keeps a close-on-exec copy of the user's stderr. Only for when the process is exiting. */
void stderr_keep(void);

/* Remembers the path of the user's stderr, if it has one, so that the table can still go there. */
void stderr_remember(void);

/* Opens that path again, if the program has left no descriptor for it. */
void stderr_reopen(void);

#endif
