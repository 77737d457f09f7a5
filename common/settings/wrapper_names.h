/* Matches CPROF_THROUGH, the patterns that name a program's own wrappers. Nothing here allocates.
 */
#ifndef CPROF_COMMON_SETTINGS_WRAPPER_NAMES_H
#define CPROF_COMMON_SETTINGS_WRAPPER_NAMES_H

#include <stdbool.h>

/* By a lib: pattern, and the module's file name. */
bool wrapper_names_match_module(const char *patterns, const char *name);

/* By any other pattern. The symbol may be mangled, and may be that of a piece or a copy of the
 * function. Needs the stack that demangle() does. */
bool wrapper_names_match_symbol(const char *patterns, const char *symbol);

#endif
