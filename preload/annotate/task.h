/* Ranges that nest within a domain on one thread: tasks, and the pushes and pops of adapters. */
#ifndef CPROF_PRELOAD_ANNOTATE_TASK_H
#define CPROF_PRELOAD_ANNOTATE_TASK_H

#include "preload/annotate/range.h"

/* Both return the range's level in its domain, from 0, or -1 on failure. A NULL domain fails; a
 * NULL name counts nothing and still needs its pop. */
int task_push(const struct name *domain, const struct name *name, uintptr_t site,
              uintptr_t position, const struct cprof_site_ *source);
int task_pop(const struct name *domain, uintptr_t position, const char *caller);

/* These are what cprof.h calls. */
void task_begin(struct cprof_site_ *site, const cprof_domain *domain, const cprof_name *name);
void task_end(const cprof_domain *domain);

#endif
