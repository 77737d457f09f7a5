/* dlsym(RTLD_NEXT) cannot be called from a wrapper: it erases a pending dlerror(), takes the
 * loader's lock and may allocate. Calling it for the whole catalog at the start would add a seventh
 * to a short program's life. So its rule is applied here, on first use: the first definition among
 * the modules that follow this one. libc is one of them, so the search ends among the modules that
 * were loaded at the start, which never go. */
#include "preload/wrap/next.h"

#include <string.h>

#include "preload/sys/elf.h"

void *next_find(const char *name, const char *version, const char **library)
{
    uint32_t hash = elf_gnu_hash(name);
    for (const struct link_map *map = elf_self()->l_next; map; map = map->l_next) {
        struct elf_symbols symbols;
        elf_symbols_init(&symbols, map);
        const ElfW(Sym) *symbol = elf_lookup(&symbols, name, hash, version);
        const char *slash = strrchr(map->l_name, '/');
        *library = slash ? slash + 1 : map->l_name;
        if (symbol)
            return elf_address(&symbols, symbol);
        if (!strcmp(*library, "libc.so.6"))
            break;
    }
    return NULL;
}

void *next_resolve(enum catalog_id symbol)
{
    const char *library;
    void *next = next_find(catalog_rows[symbol].name, NULL, &library);
    __atomic_store_n(&op_definitions[symbol], next, __ATOMIC_RELAXED);
    return next;
}
