/* The private memory that an attachment has mapped, so that the next can give it all back. In a
 * program that was started traced, nothing is listed. Lock-free and async-signal-safe. */
#ifndef CPROF_PRELOAD_SYS_MAPPED_LIST_H
#define CPROF_PRELOAD_SYS_MAPPED_LIST_H

#include <stddef.h>
#include <stdint.h>

void mapped_list_add(uintptr_t start, size_t bytes);

/* Call before a range is unmapped or moved: its addresses may become the program's. */
void mapped_list_remove(uintptr_t start, size_t bytes);

/* Unmaps all that is listed, and starts listing. No other thread may be using any of it. */
void mapped_list_renew(void);

/* Takes a block off the list, since it is to last. Returns it. */
void *mapped_list_keep(void *start);

#endif
