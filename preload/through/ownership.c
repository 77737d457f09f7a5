#include "preload/through/ownership.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "common/format/library_code.h"
#include "common/settings/wrapper_names.h"
#include "preload/arch/arch.h"
#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"
#include "preload/profile/site.h"
#include "preload/sys/arena.h"
#include "preload/sys/elf.h"
#include "preload/sys/environment.h"
#include "preload/sys/side_stack.h"
#include "preload/through/function_marks.h"
#include "preload/through/shared_marks.h"

/* A module. Its entry comes back into use if it is loaded at the same place again. */
struct territory {
    uintptr_t start, bytes, bias;
    const struct link_map *map;
    profile_ref ref;
    enum owner owner; /* of what is not marked */
    bool is_unloaded;
    struct function_marks marks; /* or, if another process has read the module, the next */
    struct shared_marks shared;
    struct territory *next;
};

static struct territory *territories;

/* Turns territory->start, any address, into the module that holds it; leaves no map if none does.
 */
static void locate(void *context)
{
    struct territory *territory = context;
    struct dl_find_object found;
    if (_dl_find_object((void *)territory->start, &found))
        return;
    territory->start = (uintptr_t)found.dlfo_map_start;
    territory->bytes = (uintptr_t)found.dlfo_map_end - territory->start;
    territory->map = found.dlfo_link_map;
    territory->bias = territory->map->l_addr;
}

/* Whether it may have C++ or Rust in it, so that a C program's file need not be read. Both need a
 * library of theirs; or, if that was linked in, what its unwinder imports. */
static bool may_hold_library_code(const struct link_map *map)
{
    static const char signs[][16] = {"libstdc++", "libc++",          "libgcc_s",
                                     "libstd-",   "_dl_find_object", "dl_iterate_phdr"};
    const char *strings = NULL;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            strings = elf_dynamic_address(map, entry);
        else if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    for (const char *name = strings; name && name < strings + size; name += strlen(name) + 1) {
        if (name[0] == '_' && name[1] == 'Z')
            return true;
        bool is_candidate = name[0] == 'l' ? name[1] == 'i' : name[name[0] == '_'] == 'd';
        for (size_t i = 0; is_candidate && i < sizeof signs / sizeof *signs; i++)
            if (!strncmp(name, signs[i], strlen(signs[i])))
                return true;
    }
    return false;
}

/* Returns false if the marks could not be had. */
static bool read_marks(struct territory *territory)
{
    const struct link_map *map = territory->map;
    /* Without an interpreter's base, the loader itself was the command. */
    const char *program = getauxval(AT_BASE) ? "/proc/self/exe" : environment_executable();
    return (!*run_settings.through && !may_hold_library_code(map)) ||
           function_marks_read(&territory->marks, map->l_name[0] ? map->l_name : program,
                               (const void *)territory->start);
}

static void classify(struct territory *territory)
{
    const struct link_map *map = territory->map;
    const char *name = map->l_name[0] ? text_basename(map->l_name) : environment_program();
    /* Readers need the patterns for the wrappers that were inlined. */
    if (*run_settings.through && !SHARED(mapping_store.header->through))
        mapping_store.header->through = intern_string(run_settings.through, STORE_DETAIL);
    if (map == elf_self()) {
        territory->owner = OWNER_CPROF;
    } else if ((map->l_name[0] && library_code_is_module(name)) ||
               wrapper_names_match_module(run_settings.through, name)) {
        territory->owner = OWNER_LIBRARY;
    } else if (!shared_marks_find(&territory->shared, territory->ref) && read_marks(territory) &&
               !process_is_first()) { /* most runs have no other */
        shared_marks_add(&territory->marks, territory->ref);
    }
}

static const struct territory *add_territory(struct territory *found)
{
    found->ref = site_module(found->start);
    /* Pairs with the release below: a listed territory is whole. */
    struct territory *territory = __atomic_load_n(&territories, __ATOMIC_ACQUIRE);
    while (territory && !(found->ref && territory->ref == found->ref))
        territory = territory->next;
    if (territory && territory->start == found->start) {
        territory->map = found->map;
        __atomic_store_n(&territory->is_unloaded, false, __ATOMIC_RELAXED);
        return territory;
    }
    if (territory) {
        found->owner = territory->owner;
        found->marks = territory->marks;
        found->shared = territory->shared;
    }
    bool is_known = territory;
    if (!(territory = arena_claim(sizeof *territory)))
        return NULL;
    *territory = *found;
    if (!is_known)
        classify(territory);
    territory->next = __atomic_load_n(&territories, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&territories, &territory->next, territory, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
    return territory;
}

static const struct territory *find_territory(uintptr_t code)
{
    struct territory found = {.start = code};
    arch_call_saving_vectors(locate, &found);
    return found.map ? add_territory(&found) : NULL;
}

static const struct territory *known_territory(uintptr_t code)
{
    /* Pairs with the release in add_territory(). */
    const struct territory *territory = __atomic_load_n(&territories, __ATOMIC_ACQUIRE);
    while (territory && (code - territory->start >= territory->bytes || territory->is_unloaded))
        territory = territory->next;
    return territory;
}

bool ownership_is_loaded(uintptr_t code)
{
    return known_territory(code - 1);
}

/* Once the profile is full, every call may come here, and must make no system call for it. */
static const struct territory *territory_at(uintptr_t code)
{
    enum { PAGE_BYTES = 4096 };
    static uintptr_t generated_page;
    const struct territory *territory = known_territory(code);
    if (territory)
        return territory;
    if (mapping_is_nearly_full() &&
        code / PAGE_BYTES == __atomic_load_n(&generated_page, __ATOMIC_RELAXED))
        return NULL;
    if (!(territory = ON_SIDE_STACK(find_territory, code)))
        __atomic_store_n(&generated_page, code / PAGE_BYTES, __ATOMIC_RELAXED);
    return territory;
}

enum owner ownership_of(uintptr_t code)
{
    /* A call may be its function's last instruction. */
    const struct territory *territory = territory_at(code - 1);
    if (!territory)
        return OWNER_USER;
    uint64_t address = code - 1 - territory->bias;
    bool is_marked = function_marks_hold(&territory->marks, address) ||
                     shared_marks_hold(&territory->shared, address);
    return is_marked ? OWNER_LIBRARY : territory->owner;
}

void ownership_modules_changed(void)
{
    /* Pairs with the release in add_territory(). */
    struct territory *territory = __atomic_load_n(&territories, __ATOMIC_ACQUIRE);
    for (; territory; territory = territory->next) {
        if (territory->is_unloaded)
            continue;
        struct territory now = {.start = territory->start};
        arch_call_saving_vectors(locate, &now);
        if (now.map != territory->map || now.start != territory->start ||
            now.bytes != territory->bytes)
            __atomic_store_n(&territory->is_unloaded, true, __ATOMIC_RELAXED);
    }
}
