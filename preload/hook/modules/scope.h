/* Which definition the loader would find for a name. For use during a visit. */
#ifndef CPROF_PRELOAD_HOOK_MODULES_SCOPE_H
#define CPROF_PRELOAD_HOOK_MODULES_SCOPE_H

#include "preload/hook/modules/module.h"

struct definition {
    struct module *module; /* NULL if there is none */
    const ElfW(Sym) * symbol;
};

/* In one module, which may be NULL. Any `version` here may be NULL too. */
struct definition scope_own(struct module *module, const char *name, const char *version);

/* As for a reference in `caller`, or RTLD_DEFAULT. */
struct definition scope_default(struct module *caller, const char *name, const char *version);

/* As for RTLD_NEXT. */
struct definition scope_next(struct module *caller, const char *name, const char *version);

/* In any module: dlopen can make a loaded one global with nothing new to announce. */
struct definition scope_any(const char *name, const char *version);

/* Call when modules have gone. */
void scope_reset(void);

#endif
