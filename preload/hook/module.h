/* The modules of the program's own namespace. Only a visit may use or change them. */
#ifndef CPROF_PRELOAD_HOOK_MODULE_H
#define CPROF_PRELOAD_HOOK_MODULE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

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
};

extern HIDDEN struct module *modules, *module_self;

/* Runs `work` while no module can be unmapped and no other thread is visiting, with the list up to
 * date. `mode` is that of the dlopen which brought any new modules. Keeps errno and dlerror. */
void modules_visit(int mode, void (*work)(void *context), void *context);

/* Fixes which modules came with the program: those loaded at the first call. */
void modules_note_startup(void);

/* These two need no visit, and are async-signal-safe. */
bool modules_grew(void);
bool module_is_loaded(const struct module *module);

struct module *module_at(const void *address);

static inline bool module_holds(const struct module *module, const void *address)
{
    return (uintptr_t)address - module->start < module->end - module->start;
}

/* The module's first dynamic entry with this tag, or NULL. */
ElfW(Dyn) * module_entry(const struct module *module, ElfW(Sxword) tag);

/* The version that the module wants of its symbol number `index`, or NULL. */
const char *module_symbol_version(const struct module *module, size_t index);

#endif
