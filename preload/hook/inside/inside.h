/* --inside: timing functions however they are reached, by a jump at their start. Both are for use
 * during a visit. */
#ifndef CPROF_PRELOAD_HOOK_INSIDE_INSIDE_H
#define CPROF_PRELOAD_HOOK_INSIDE_INSIDE_H

#include <stdbool.h>

/* Reads the settings. */
void inside_start(void);

/* Applies the plans of the modules that are fresh. `in_time` says that none of their code has run.
 */
void inside_apply_fresh(bool in_time);

#endif
