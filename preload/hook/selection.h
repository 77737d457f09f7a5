/* Which functions the patterns choose, and which patterns have chosen nothing. */
#ifndef CPROF_PRELOAD_HOOK_SELECTION_H
#define CPROF_PRELOAD_HOOK_SELECTION_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/demangle.h"
#include "common/settings/pattern.h"
#include "preload/sys/compiler.h"

struct unmatched_pattern {
    struct pattern pattern;
    bool skips; /* it came from --skip */
};

struct selection {
    bool wide;       /* a pattern reaches beyond the catalog and the operators */
    bool by_library; /* one names libraries */
    bool demangles;  /* one could match a demangled name */
    size_t unmatched_count;
    struct unmatched_pattern *unmatched;
};

extern HIDDEN struct selection selection;

/* Reads the settings. This and the next two are for use during a visit. */
void selection_start(void);

/* False only if the function is not chosen, whichever library defines it. */
bool selection_may_include(const char *name);

/* Whether it is traced. `library` and `group` may be NULL. Closes the gaps of the patterns that
 * match it. */
bool selection_includes(const char *name, const char *library, const char *group);

/* Whether the user has asked for it, by a pattern or by --heap, and not just left the defaults. */
bool selection_is_requested(const char *name, const char *library);

/* The readable name of a C++ or Rust symbol, until the next call; else NULL. */
const char *selection_demangle(const char *name, enum demangle_form form);

#endif
