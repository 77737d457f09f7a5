/* A library that `cprof attach` loads is last in the loader's order, so nothing is bound to its
 * wrappers. Their callers' slots are pointed at them instead. For use during a visit. */
#ifndef CPROF_PRELOAD_HOOK_LATE_LATE_WRAPPERS_H
#define CPROF_PRELOAD_HOOK_LATE_LATE_WRAPPERS_H

#include "preload/hook/function.h"

/* Whether a name has a wrapper that an attachment uses. */
bool late_wrapper_exists(const char *name);

/* The wrapper for a reference whose definition is known, or NULL if that would lead to other code
 * than the reference does. */
void *late_wrapper_for(const struct reference *reference);

/* Notes that the reference's calls go unseen, if they were to be traced. */
void late_wrapper_note_gap(const struct reference *reference, const char *why);

#endif
