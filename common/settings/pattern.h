/* Pattern lists: groups (@file), globs on a symbol or its demangled name, and lib:GLOB.
 * Nothing here allocates. */
#ifndef CPROF_COMMON_SETTINGS_PATTERN_H
#define CPROF_COMMON_SETTINGS_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

/* One pattern: a slice of its list. */
struct pattern {
    const char *text;
    size_t size;
};

/* A function, as patterns see it. */
struct pattern_subject {
    const char *name;
    const char *demangled; /* or NULL */
    const char *library;   /* the defining module's file name without folders, or NULL */
    const char *group;     /* "@file", or NULL outside the catalog */
};

/* Takes the next pattern off *list. Returns false at its end. Commas and white space separate
 * patterns, except after a backslash, within a parameter list, and in "operator new" or delete. */
bool pattern_next(const char **list, struct pattern *pattern);

/* Whether this is a lib: pattern. If so, *glob is set to the rest of it. */
bool pattern_library_glob(struct pattern pattern, struct pattern *glob);

/* False for an unknown group, and for "lib:" alone. */
bool pattern_is_valid(struct pattern pattern);

/* A demangled name matches with or without its return type, template arguments and parameters, and
 * a catalog function also by the exact name of an alias. A function that glibc's headers rename
 * matches by either name. */
bool pattern_matches(struct pattern pattern, const struct pattern_subject *subject);
bool pattern_list_matches(const char *list, const struct pattern_subject *subject);

#endif
