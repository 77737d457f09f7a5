/* The loader names the real function, by dlsym(RTLD_NEXT). But a wrapper can never ask it:
 *
 * - dlsym erases a pending dlerror(), which the program may be about to read;
 * - it waits for the loader's lock, whose holder may be waiting for the caller;
 * - it enters the allocator, to free an old message or to word a new one;
 * - it needs more stack than a small thread or an alternate signal stack may have left.
 *
 * So the constructor asks ahead, for the rows that the loaded modules import. Asking for every row
 * would add a seventh to a short program's life. A row that is still unknown at its first call is
 * read from the modules' own tables by the same rule: the first definition after this module. libc
 * is among those, so the search ends in modules that were loaded at the start, which never go. */
#include "preload/wrap/call/next.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/single_threaded.h>

#include "common/base/text.h"
#include "preload/profile/op.h"

enum { BUCKET_BITS = 9, VERSION_HIDDEN = 0x8000 };

static const struct old_version {
    uint16_t symbol;
    char version[14];
} old_versions[] = {
#define OLD(name, version) {CATALOG_##name, version},
#define SAME(name, version)
#include "old_versions.def"
    {CATALOG_COUNT, ""},
};

static void *old_definitions[sizeof old_versions / sizeof *old_versions];

/* The catalog's rows by the start of their names. A link is an id plus one, or 0 at the end. */
struct row_index {
    uint16_t first[1 << BUCKET_BITS], next[CATALOG_COUNT];
};

/* libc's own functions: this library exports a dlsym too, and so may another. */
struct loader {
    const struct elf_symbols *libc;
    __typeof__(dlsym) *dlsym;
    __typeof__(dlvsym) *dlvsym;
};

/* Some rows are for what libc has no function of its own for. */
const char *next_name(enum catalog_id symbol)
{
    switch (symbol) {
    case CATALOG_futex_wait:
    case CATALOG_io_submit:
    case CATALOG_io_getevents:
    case CATALOG_io_pgetevents:
    case CATALOG_io_uring_enter:
        return catalog_rows[CATALOG_syscall].name;
    case CATALOG_once_wait:
        return catalog_rows[CATALOG_pthread_once].name;
    case CATALOG_cond_relock:
        return catalog_rows[CATALOG_pthread_mutex_lock].name;
    default:
        return catalog_rows[symbol].name;
    }
}

/* The place in old_versions, which is its last if the function has only one version. */
static size_t old_place(enum catalog_id symbol)
{
    size_t place = 0;
    while (old_versions[place].symbol != symbol && old_versions[place].symbol != CATALOG_COUNT)
        place++;
    return place;
}

void *next_resolve(enum catalog_id symbol)
{
    void *next = elf_find_next(next_name(symbol), NULL);
    __atomic_store_n(&op_definitions[symbol], next, __ATOMIC_RELAXED);
    return next;
}

void *next_of_old(enum catalog_id symbol)
{
    size_t place = old_place(symbol);
    void *next = __atomic_load_n(&old_definitions[place], __ATOMIC_RELAXED);
    if (!next) {
        next = elf_find_next(next_name(symbol), old_versions[place].version);
        __atomic_store_n(&old_definitions[place], next, __ATOMIC_RELAXED);
    }
    return next;
}

const char *next_library(enum catalog_id symbol)
{
    struct dl_find_object found;
    void *next = next_of(symbol);
    return next && !_dl_find_object(next, &found) ? text_basename(found.dlfo_link_map->l_name)
                                                  : NULL;
}

/* NULL unless dlsym, or dlvsym with a version, would find it. */
static void *in_libc(const struct elf_symbols *libc, const char *name, const char *version)
{
    const ElfW(Sym) *symbol = elf_lookup(libc, name, elf_gnu_hash(name), version);
    if (!symbol || (!version && libc->versions[symbol - libc->table] & VERSION_HIDDEN))
        return NULL;
    return elf_address(libc, symbol);
}

static bool find_loader(struct loader *loader)
{
    if (!(loader->libc = elf_libc()))
        return false;
    loader->dlsym = in_libc(loader->libc, "dlsym", NULL);
    loader->dlvsym = in_libc(loader->libc, "dlvsym", NULL);
    return loader->dlsym && loader->dlvsym;
}

/* Only for what libc has: a look-up that fails allocates, and leaves a dlerror. */
static void ask_loader(const struct loader *loader, enum catalog_id symbol)
{
    const char *name = next_name(symbol);
    void *plain = in_libc(loader->libc, name, NULL);
    if (!plain)
        return;
    void *next = loader->dlsym(RTLD_NEXT, name);
    __atomic_store_n(&op_definitions[symbol], next, __ATOMIC_RELAXED);
    /* dlvsym would pass over an interposer without versions, to which the program itself binds. */
    size_t place = old_place(symbol);
    const char *version = old_versions[place].version;
    if (*version && next == plain && in_libc(loader->libc, name, version))
        __atomic_store_n(&old_definitions[place], loader->dlvsym(RTLD_NEXT, name, version),
                         __ATOMIC_RELAXED);
}

/* The name has at least three letters, as all of the catalog's do. */
static unsigned bucket_of(const char *name)
{
    uint32_t start;
    __builtin_memcpy(&start, name, sizeof start);
    return start * 0x9e3779b1U >> (32 - BUCKET_BITS);
}

static enum catalog_id find_row(const struct row_index *index, const char *name)
{
    if (!name[0] || !name[1] || !name[2])
        return CATALOG_COUNT;
    for (unsigned link = index->first[bucket_of(name)]; link; link = index->next[link - 1])
        if (!strcmp(catalog_rows[link - 1].name, name))
            return link - 1;
    return CATALOG_COUNT;
}

static void resolve_module(const struct loader *loader, const struct row_index *index,
                           const struct link_map *map)
{
    struct elf_symbols symbols;
    elf_symbols_init(&symbols, map);
    /* Imports come before the symbols that a GNU hash table covers. */
    size_t count = symbols.gnu_hash ? symbols.gnu_hash[1] : elf_symbol_count(&symbols);
    for (size_t i = 1; i < count; i++) {
        if (symbols.table[i].st_shndx != SHN_UNDEF)
            continue;
        enum catalog_id symbol = find_row(index, symbols.strings + symbols.table[i].st_name);
        /* One that has been called keeps its definition: its blocks and locks are that one's. */
        if (symbol != CATALOG_COUNT && !__atomic_load_n(&op_definitions[symbol], __ATOMIC_RELAXED))
            ask_loader(loader, symbol);
    }
}

void next_resolve_imports(void)
{
    struct loader loader;
    if (!__libc_single_threaded || !find_loader(&loader))
        return;
    struct row_index index = {0};
    for (unsigned id = 0; id < CATALOG_COUNT; id++) {
        uint16_t *first = &index.first[bucket_of(catalog_rows[id].name)];
        index.next[id] = *first;
        *first = (uint16_t)(id + 1);
    }
    const struct link_map *self = elf_self(), *map = self;
    while (map->l_prev)
        map = map->l_prev;
    for (; map; map = map->l_next)
        if (map != self)
            resolve_module(&loader, &index, map);
}
