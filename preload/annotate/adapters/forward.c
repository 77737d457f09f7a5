#include "preload/annotate/adapters/forward.h"

#include "preload/profile/site.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/elf.h"

struct search {
    const char *symbol;
    void *function;
};

/* As a callback of dl_iterate_phdr(), this has the loader's list to itself. */
static int search_modules(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)info, (void)size;
    struct search *search = context;
    uint32_t hash = elf_gnu_hash(search->symbol);
    for (const struct link_map *map = elf_self()->l_next; map && !search->function;
         map = map->l_next) {
        struct elf_symbols symbols;
        elf_symbols_init(&symbols, map);
        const ElfW(Sym) *symbol = elf_lookup(&symbols, search->symbol, hash, NULL);
        search->function = symbol ? elf_address(&symbols, symbol) : NULL;
    }
    return 1;
}

void *forward_search(struct forward *cache, const char *symbol, uintptr_t caller)
{
    uint32_t unloads = __atomic_load_n(&site_unloads, __ATOMIC_RELAXED);
    profile_ref module = runtime_ready() ? site_module(arch_real_site(caller)) : 0;
    if (module && module == __atomic_load_n(&cache->absent_for, __ATOMIC_RELAXED)) {
        __atomic_store_n(&cache->absent_at, forward_stamp(caller, unloads), __ATOMIC_RELAXED);
        return NULL;
    }
    struct search search = {symbol, NULL};
    dl_iterate_phdr(search_modules, &search);
    __atomic_store_n(&cache->absent_for, search.function ? 0 : module, __ATOMIC_RELAXED);
    /* Only the unloading of a module that has been named is noticed. */
    if (search.function && runtime_ready() && site_module((uintptr_t)search.function)) {
        __atomic_store_n(&cache->function, search.function, __ATOMIC_RELAXED);
        /* Pairs with the acquire in forward_find(): whoever sees the stamp sees the function. */
        __atomic_store_n(&cache->found_after, unloads + 1, __ATOMIC_RELEASE);
    }
    return search.function;
}
