/* The kernel's figures for the process's memory, kept in the profile so that they outlast a kill.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_HEAP_RESIDENT_H
#define CPROF_PRELOAD_HEAP_RESIDENT_H

#include <stdint.h>

/* Reads them now. */
void resident_read(void);

/* Reads them if the last reading is old, or the heap has grown well past it. */
void resident_review(uint64_t now_ticks);

/* Call in a new process. */
void resident_start(void);

#endif
