/* Symbol look-up in loaded modules, as the loader does it but without its lock, its allocator or
 * its error state. Async-signal-safe. */
#ifndef CPROF_PRELOAD_SYS_ELF_H
#define CPROF_PRELOAD_SYS_ELF_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct elf_symbols {
    uintptr_t bias;
    const ElfW(Sym) * table;
    const char *strings;
    const uint32_t *gnu_hash, *sysv_hash;
    const ElfW(Half) * versions;
    const ElfW(Verdef) * definitions;
};

/* The address that a dynamic entry gives; the loader relocates some entries in place. */
const void *elf_dynamic_address(const struct link_map *map, const ElfW(Dyn) * entry);

void elf_symbols_init(struct elf_symbols *symbols, const struct link_map *map);

uint32_t elf_gnu_hash(const char *name);

/* The module's definition of `name`, whose GNU hash is `hash`, or NULL. With a version, one of that
 * version or of none. Without, the default version, else any. */
const ElfW(Sym) * elf_lookup(const struct elf_symbols *symbols, const char *name, uint32_t hash,
                             const char *version);

/* Where a definition is. Runs the resolver of an IFUNC. */
void *elf_address(const struct elf_symbols *symbols, const ElfW(Sym) * symbol);

/* This library's own entry in the loader's list. */
const struct link_map *elf_self(void);

/* The first module that a wrapper may hand a call on to: the one after this library, or the program
 * if the library was loaded after libc. */
const struct link_map *elf_first_next(void);

/* What dlsym(RTLD_NEXT, name) returns in this library, or dlvsym() with a version. */
void *elf_find_next(const char *name, const char *version);

/* glibc's own symbols, or NULL if it is not among the modules from elf_first_next() on. */
const struct elf_symbols *elf_libc(void);

/* Its definition, as elf_lookup() has it, whatever other modules define; or NULL. */
void *elf_in_libc(const char *name, const char *version);

/* One more than the index of the module's last definition. */
size_t elf_symbol_count(const struct elf_symbols *symbols);

#endif
