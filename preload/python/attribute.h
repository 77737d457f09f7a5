/* Finds an instance's attribute. Another thread may be changing the instance, so the answer can be
 * stale, and what it leads to must be checked. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_ATTRIBUTE_H
#define CPROF_PRELOAD_PYTHON_ATTRIBUTE_H

#include "preload/python/peek.h"

/* The address of the word that points to the attribute's value, or 0. */
uintptr_t python_attribute_slot(struct peek peek, uintptr_t object, const char *name);

#endif
