#include "preload/sys/elf.h"

#include <dlfcn.h>
#include <string.h>

#include "common/base/text.h"
#include "preload/arch/arch.h"
#include "preload/sys/attachment.h"
#include "preload/sys/glibc.h"

enum { VERSION_HIDDEN = 0x8000 };

const void *elf_dynamic_address(const struct link_map *map, const ElfW(Dyn) * entry)
{
    uintptr_t value = entry->d_un.d_ptr;
    /* A module's addresses as linked lie far below any place that it can be moved to. */
    return (const void *)(value < map->l_addr ? value + map->l_addr : value);
}

void elf_symbols_init(struct elf_symbols *symbols, const struct link_map *map)
{
    *symbols = (struct elf_symbols){.bias = map->l_addr};
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        const void *address = elf_dynamic_address(map, entry);
        switch (entry->d_tag) {
        case DT_SYMTAB:
            symbols->table = address;
            break;
        case DT_STRTAB:
            symbols->strings = address;
            break;
        case DT_GNU_HASH:
            symbols->gnu_hash = address;
            break;
        case DT_HASH:
            symbols->sysv_hash = address;
            break;
        case DT_VERSYM:
            symbols->versions = address;
            break;
        case DT_VERDEF:
            symbols->definitions = address;
            break;
        default:
            break;
        }
    }
}

uint32_t elf_gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

static uint32_t sysv_hash(const char *name)
{
    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

static bool has_version(const struct elf_symbols *symbols, unsigned index, const char *version)
{
    for (const ElfW(Verdef) *entry = symbols->definitions; entry;) {
        if (entry->vd_ndx == index) {
            const ElfW(Verdaux) *name = (const void *)((const char *)entry + entry->vd_aux);
            return !strcmp(symbols->strings + name->vda_name, version);
        }
        entry = entry->vd_next ? (const void *)((const char *)entry + entry->vd_next) : NULL;
    }
    return false;
}

struct search {
    const char *name, *version;
    const ElfW(Sym) * best;
};

/* Returns true when no better match can follow. */
static bool consider(const struct elf_symbols *symbols, uint32_t index, struct search *search)
{
    const ElfW(Sym) *symbol = &symbols->table[index];
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        strcmp(symbols->strings + symbol->st_name, search->name) != 0)
        return false;
    unsigned version = symbols->versions ? symbols->versions[index] : VER_NDX_GLOBAL;
    if (search->version && version > VER_NDX_GLOBAL &&
        !has_version(symbols, version & ~VERSION_HIDDEN, search->version))
        return false;
    search->best = symbol;
    return search->version || !(version & VERSION_HIDDEN);
}

static void search_gnu(const struct elf_symbols *symbols, uint32_t hash, struct search *search)
{
    const uint32_t *header = symbols->gnu_hash;
    uint32_t bucket_count = header[0], first = header[1], bloom_count = header[2];
    if (!bucket_count)
        return;
    const uint64_t *bloom = (const uint64_t *)(header + 4);
    uint64_t word = bloom[hash / 64 & (bloom_count - 1)];
    if (!(word >> hash % 64 & word >> (hash >> header[3]) % 64 & 1))
        return;
    const uint32_t *buckets = (const uint32_t *)(bloom + bloom_count);
    for (uint32_t index = buckets[hash % bucket_count]; index; index++) {
        uint32_t link = buckets[bucket_count + index - first];
        if (((link ^ hash) >> 1 == 0 && consider(symbols, index, search)) || link & 1)
            return;
    }
}

static void search_sysv(const struct elf_symbols *symbols, struct search *search)
{
    uint32_t bucket_count = symbols->sysv_hash[0];
    const uint32_t *buckets = symbols->sysv_hash + 2;
    uint32_t index = bucket_count ? buckets[sysv_hash(search->name) % bucket_count] : 0;
    while (index && !consider(symbols, index, search))
        index = buckets[bucket_count + index];
}

const ElfW(Sym) * elf_lookup(const struct elf_symbols *symbols, const char *name, uint32_t hash,
                             const char *version)
{
    struct search search = {name, version, NULL};
    if (!symbols->table)
        return NULL;
    if (symbols->gnu_hash)
        search_gnu(symbols, hash, &search);
    else if (symbols->sysv_hash)
        search_sysv(symbols, &search);
    return search.best;
}

void *elf_address(const struct elf_symbols *symbols, const ElfW(Sym) * symbol)
{
    void *address = (void *)(symbols->bias + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? arch_resolve_ifunc(address) : address;
}

/* musl keeps the same list for debuggers. */
static const struct link_map *self_without_glibc(void)
{
    extern __attribute__((weak)) struct r_debug *musl_debug __asm__("_dl_debug_addr");
    const struct link_map *map = &musl_debug ? musl_debug->r_map : NULL;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    return map;
}

/* _r_debug would tell, but a program may define one of its own. */
const struct link_map *elf_self(void)
{
    static const struct link_map *known;
    struct dl_find_object found;
    if (!glibc_is_present())
        return self_without_glibc();
    /* During relocation, glibc before 2.38 tells of success with 1 (its bug 30515). */
    if (!__atomic_load_n(&known, __ATOMIC_RELAXED) && _dl_find_object(_DYNAMIC, &found) >= 0)
        __atomic_store_n(&known, found.dlfo_link_map, __ATOMIC_RELAXED);
    return __atomic_load_n(&known, __ATOMIC_RELAXED);
}

const struct link_map *elf_first_next(void)
{
    const struct link_map *map = elf_self();
    if (!attachment_loaded_us(map))
        return map->l_next;
    while (map->l_prev)
        map = map->l_prev;
    return map;
}

static bool is_named(const struct link_map *map, const char *name)
{
    return !strcmp(text_basename(map->l_name), name);
}

static const struct link_map *libc_map;
static struct elf_symbols libc_symbols;

const struct elf_symbols *elf_libc(void)
{
    /* Pairs with the release below. Threads that race write the same values. */
    if (__atomic_load_n(&libc_map, __ATOMIC_ACQUIRE))
        return &libc_symbols;
    const struct link_map *map = elf_first_next();
    while (map && !is_named(map, "libc.so.6"))
        map = map->l_next;
    if (!map)
        return NULL;
    struct elf_symbols symbols;
    elf_symbols_init(&symbols, map);
    libc_symbols = symbols;
    __atomic_store_n(&libc_map, map, __ATOMIC_RELEASE);
    return &libc_symbols;
}

void *elf_in_libc(const char *name, const char *version)
{
    const struct elf_symbols *libc = elf_libc();
    const ElfW(Sym) *symbol = libc ? elf_lookup(libc, name, elf_gnu_hash(name), version) : NULL;
    return symbol ? elf_address(libc, symbol) : NULL;
}

void *elf_find_next(const char *name, const char *version)
{
    const struct link_map *last = elf_libc() ? libc_map : NULL;
    uint32_t hash = elf_gnu_hash(name);
    for (const struct link_map *map = elf_first_next(); map != last; map = map->l_next) {
        struct elf_symbols symbols;
        elf_symbols_init(&symbols, map);
        const ElfW(Sym) *symbol = elf_lookup(&symbols, name, hash, version);
        /* The vDSO is in no scope, and its getrandom takes other arguments than libc's. */
        if (symbol && !is_named(map, "linux-vdso.so.1"))
            return elf_address(&symbols, symbol);
    }
    return elf_in_libc(name, version);
}

size_t elf_symbol_count(const struct elf_symbols *symbols)
{
    const uint32_t *header = symbols->gnu_hash;
    if (!header)
        return symbols->sysv_hash ? symbols->sysv_hash[1] : 0;
    const uint32_t *buckets = header + 4 + 2 * header[2], *links = buckets + header[0];
    uint32_t last = 0;
    for (const uint32_t *bucket = buckets; bucket < links; bucket++)
        last = *bucket > last ? *bucket : last;
    while (last && !(links[last - header[1]] & 1))
        last++;
    return last + 1;
}
