/* A program may pass the kernel a bad pointer and expect EFAULT, so cprof asks before it reads.
 * Pages found readable are remembered by each thread, but a page can go unseen: by shmdt, brk,
 * truncation, a protection key, or a munmap inside libc. So a wrapper calls readable_doubt() before
 * it follows a pointer of the program's. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_READABLE_H
#define CPROF_PRELOAD_THREAD_READABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/sys/compiler.h"

/* Makes the calling thread ask the kernel about each page anew. */
void readable_doubt(void);

bool readable_bytes(const void *bytes, size_t size);

/* The length of a string, or `limit` if it is no shorter; -1 if it cannot be read. */
long readable_string(const char *string, size_t limit);

/* What was readable still is, as long as this has not changed. */
extern HIDDEN uint32_t readable_epoch;

/* Call when memory may have been unmapped or protected. */
void readable_forget(void);

#endif
