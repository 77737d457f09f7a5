/* What counts as a language's runtime or standard library, which a site looks through. The traced
 * process and the readers share these rules. Async-signal-safe. */
#ifndef CPROF_COMMON_FORMAT_LIBRARY_CODE_H
#define CPROF_COMMON_FORMAT_LIBRARY_CODE_H

#include <stdbool.h>

/* By a module's file name, without folders. */
bool library_code_is_module(const char *name);

/* By a function's mangled name: a template's instance, or a library that was linked statically. */
bool library_code_is_symbol(const char *symbol);

/* By a function's readable name, for when neither its symbol nor its file is at hand. */
bool library_code_is_name(const char *name);

/* By a source file's path, as debug information gives it. */
bool library_code_is_file(const char *path);

#endif
