/* The modules of the program's own namespace. Only a visit (preload/hook/visit.h) may use or change
 * them. */
#ifndef CPROF_PRELOAD_HOOK_MODULES_MODULE_H
#define CPROF_PRELOAD_HOOK_MODULES_MODULE_H

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/text.h"
#include "preload/arch/stubs.h"
#include "preload/sys/compiler.h"
#include "preload/sys/elf.h"

struct relocations {
    ElfW(Rela) * first, *end;
};

struct module {
    struct module *next; /* in the order of loading */
    uintptr_t start, end;
    const struct link_map *map;
    const char *name; /* its file name, without folders */
    const ElfW(Phdr) * segments;
    unsigned segment_count;
    struct elf_symbols symbols;
    struct relocations relative, symbolic, calls; /* some relative ones may be among the symbolic */

    struct module *root; /* what dlopen was asked for; NULL if it came with the program */
    bool deep, global;   /* RTLD_DEEPBIND and RTLD_GLOBAL */
    bool fresh;          /* its slots are still to be hooked */
    bool has_unbound;    /* it calls a function that nothing defines yet */
    bool stamped, hooked;
    unsigned gaps;
    uint32_t last_gap; /* the hash of its function's name */

    struct module *next_in_scope;
    struct hook *hooks; /* those in its own slots */
    struct hook **shared;
    struct code_marks marks;
    struct moved_area *moved; /* for its functions that --inside times, or NULL */
};

extern HIDDEN struct module *modules, *module_self;

/* Fills in a module that the loader has relocated. */
void module_describe(struct module *module, const struct dl_phdr_info *info,
                     const struct dl_find_object *found);

/* Needs no visit, and is async-signal-safe. */
bool module_is_loaded(const struct module *module);

/* Appends the absolute path of its file, to a text that is empty. */
void module_path(const struct module *module, struct text *path);

struct module *module_at(const void *address);

/* Call when a module has left the list: module_at() remembers its last answer. */
void module_forget_last_found(void);

static inline bool module_holds(const struct module *module, const void *address)
{
    return (uintptr_t)address - module->start < module->end - module->start;
}

/* The module's first dynamic entry with this tag, or NULL. */
ElfW(Dyn) * module_entry(const struct module *module, ElfW(Sxword) tag);

/* The version that the module wants of its symbol number `index`, or NULL. */
const char *module_symbol_version(const struct module *module, size_t index);

#endif
