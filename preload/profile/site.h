/* Addresses as the profile names them: by module and offset. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_SITE_H
#define CPROF_PRELOAD_PROFILE_SITE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/format/format.h"
#include "preload/sys/compiler.h"

/* Where an annotation stands in its source. */
struct site_source {
    const char *file;
    uint32_t line;
};

/* A site that has no address can stand where one would, as a value that no memory has. */
enum { SITE_CODE_TAG = 0x40ff0000 };

static inline uintptr_t site_as_code(profile_ref site)
{
    return (uintptr_t)SITE_CODE_TAG << 32 | site;
}

static inline bool site_is_code(uintptr_t address)
{
    return address >> 32 == SITE_CODE_TAG;
}

/* The profile_site of a code or data address, or 0 when the profile is full. `source` may be NULL.
 */
profile_ref site_intern(uintptr_t address, const struct site_source *source);

/* The profile_module that holds an address, or 0. */
profile_ref site_module(uintptr_t address);

/* Whether that module has its entry already. Unlike naming it, this takes little stack. */
bool site_is_named(uintptr_t address);

/* Call for a module that has just been loaded: a relative path must be resolved before the
 * program changes its working folder. */
void site_module_loaded(const struct link_map *map);

/* Rises each time that a module is found to have been unloaded. */
extern HIDDEN uint32_t site_unloads;

/* Rises each time after that when a module is named, which may be one that has come back. */
extern HIDDEN uint32_t site_reloads;

/* Drops the modules that have been unloaded, and says whether there were any. */
bool site_find_unloaded(void);

#endif
