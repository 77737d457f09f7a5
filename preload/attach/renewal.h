/* Making the library as it was when it was loaded: see preload/sys/attachment.h. */
#ifndef CPROF_PRELOAD_ATTACH_RENEWAL_H
#define CPROF_PRELOAD_ATTACH_RENEWAL_H

/* Frees all that the last attachment had, and counts a new one. No other thread may be running the
 * library's code, though it may be about to return into it. */
void renewal_of_library(void);

/* Async-signal-safe. */
void renewal_of_thread(void);

#endif
