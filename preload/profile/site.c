#include "preload/profile/site.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "preload/arch/arch.h"
#include "preload/profile/intern.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/environment.h"
#include "preload/sys/file.h"

/* A module that this process has named. Modules are named only when an address in them comes up. */
struct module {
    uintptr_t start, end, bias;
    const struct link_map *map;
    profile_ref ref;
    bool just_loaded; /* when it was named */
    bool unloaded;
    struct module *next;
};

uint32_t site_unloads, site_reloads;
static struct module *modules;

static void find_build_id(struct profile_module *key, const char *notes, const ElfW(Phdr) * segment)
{
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4) &&
            note->n_descsz <= sizeof key->build_id && value + note->n_descsz <= segment->p_filesz) {
            key->build_id_size = note->n_descsz;
            memcpy(key->build_id, notes + value, note->n_descsz);
        }
        at = (value + note->n_descsz + mask) & ~mask;
    }
}

static const ElfW(Phdr) * find_segments(const struct module *module, size_t *count)
{
    const ElfW(Ehdr) *header = (const void *)module->start;
    const ElfW(Phdr) *segments = NULL;
    *count = 0;
    if (!module->map->l_prev && !module->map->l_name[0]) {
        segments = (const void *)getauxval(AT_PHDR);
        *count = getauxval(AT_PHNUM);
    } else if (!memcmp(header->e_ident, ELFMAG, SELFMAG) &&
               header->e_phoff + header->e_phnum * sizeof *segments <= 4096) {
        segments = (const void *)(module->start + header->e_phoff);
        *count = header->e_phnum;
    }
    return segments;
}

static void read_build_id(struct profile_module *key, const struct module *module)
{
    size_t count;
    const ElfW(Phdr) *segments = find_segments(module, &count);
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_NOTE)
            find_build_id(key, (const char *)(module->bias + segments[i].p_vaddr), &segments[i]);
}

/* The vDSO has a bare name and no file. A library that was found through an empty element of a
 * search path has a bare name too. */
static bool has_relative_path(const struct module *module)
{
    const char *path = module->map->l_name;
    return path[0] && path[0] != '/' && module->start != getauxval(AT_SYSINFO_EHDR);
}

/* The kernel's name for the file behind a module's first segment, or -errno. */
static long read_mapped_path(const struct module *module, char *bytes, size_t room)
{
    size_t count;
    const ElfW(Phdr) *segment = find_segments(module, &count);
    for (; count && segment->p_type != PT_LOAD; count--)
        segment++;
    if (!count)
        return -ENOENT;
    uintptr_t end = module->bias + segment->p_vaddr + segment->p_filesz;
    TEXT_LOCAL(link, 64);
    text_format(&link, "/proc/self/map_files/%lx-%lx", module->start,
                ((end - 1) | (getauxval(AT_PAGESZ) - 1)) + 1);
    return KERNEL(readlinkat, AT_FDCWD, link.bytes, bytes, room);
}

static bool is_program_file(const char *path)
{
    struct stat own, other;
    return !KERNEL(newfstatat, AT_FDCWD, "/proc/self/exe", &own, 0) &&
           !KERNEL(newfstatat, AT_FDCWD, path, &other, 0) && own.st_dev == other.st_dev &&
           own.st_ino == other.st_ino;
}

/* By the time of an attachment, a title may have replaced argv[0]. The working folder may have
 * changed too, so the link is also looked for beside the program's file. */
static NOINLINE bool was_started_by_link(const char *file)
{
    TEXT_LOCAL(beside, 512);
    text_append(&beside, file, (size_t)(text_basename(file) - file));
    text_add(&beside, text_basename(environment_executable()));
    return is_program_file(environment_executable()) || is_program_file(beside.bytes);
}

/* The file name that the user knows, which may be a link's, or NULL. For the program that is the
 * one it was started by, if argv[0] agrees: else it is a script's, or one under /proc. */
static const char *known_name(const struct link_map *map, const char *file)
{
    if (map->l_name[0])
        return text_basename(map->l_name);
    const char *name = text_basename(environment_executable());
    bool is_own =
        name == environment_program() && (!strcmp(name, text_basename(environment_first_word())) ||
                                          (attachment.number && was_started_by_link(file)));
    return is_own ? name : NULL;
}

/* Returns false if `room` was too little. */
static bool read_path(struct profile_module *key, const struct module *module, size_t room)
{
    const struct link_map *map = module->map;
    char bytes[room];
    struct text path = {.bytes = bytes, .capacity = room};
    /* Without an interpreter's base, the loader itself was the command. */
    long size = !map->l_name[0] && getauxval(AT_BASE)
                    ? KERNEL(readlinkat, AT_FDCWD, "/proc/self/exe", bytes, room - 1)
                    : 0;
    /* The working folder may have changed since a module that nothing announced was loaded. */
    if (has_relative_path(module) && !module->just_loaded)
        size = read_mapped_path(module, bytes, room - 1);
    if (size > 0)
        path.size = (size_t)size;
    else if (!map->l_name[0])
        file_absolute(&path, environment_executable());
    else if (has_relative_path(module))
        file_absolute(&path, map->l_name);
    else
        text_add(&path, map->l_name);
    if (room < PATH_MAX && (path.size == room - 1 || (size <= 0 && bytes[0] != '/')))
        return false;
    bytes[path.size] = '\0';
    key->path = intern_text(bytes, path.size, STORE_DETAIL);
    const char *name = known_name(map, bytes);
    if (name && strcmp(name, text_basename(bytes)) != 0)
        key->name = intern_string(name, STORE_DETAIL);
    struct stat status = {0};
    if (!key->build_id_size && !KERNEL(newfstatat, AT_FDCWD, bytes, &status, 0)) {
        key->file_bytes = (uint64_t)status.st_size;
        key->mtime_ns = nanoseconds_of(status.st_mtim);
    }
    return true;
}

static void name_module(struct module *module)
{
    struct profile_module key = {0};
    read_build_id(&key, module);
    /* A signal handler's stack may be small, so most paths get a short buffer. */
    if (!read_path(&key, module, 256))
        read_path(&key, module, PATH_MAX);
    module->ref = intern_object(INTERN_MODULE, &key, sizeof key, sizeof key, STORE_DETAIL);
}

/* Turns module->start, any address, into the module that holds it; leaves no map if none does. */
static void locate(void *context)
{
    struct module *module = context;
    struct dl_find_object found;
    if (_dl_find_object((void *)module->start, &found))
        return;
    module->start = (uintptr_t)found.dlfo_map_start;
    module->end = (uintptr_t)found.dlfo_map_end;
    module->map = found.dlfo_link_map;
    module->bias = module->map->l_addr;
}

static struct module *named_module(uintptr_t address)
{
    /* Pairs with the release in add_module(): a listed module is whole. */
    struct module *module = __atomic_load_n(&modules, __ATOMIC_ACQUIRE);
    while (module && (address - module->start >= module->end - module->start || module->unloaded))
        module = module->next;
    return module;
}

bool site_is_named(uintptr_t address)
{
    return named_module(address);
}

static NOINLINE const struct module *add_module(uintptr_t address, bool just_loaded)
{
    struct module *module, found = {.start = address, .just_loaded = just_loaded};
    arch_call_saving_vectors(locate, &found);
    if (!found.map || !(module = arena_claim(sizeof *module)))
        return NULL;
    *module = found;
    name_module(module);
    module->next = __atomic_load_n(&modules, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&modules, &module->next, module, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    /* It may be one that has come back, and its records with it. */
    if (__atomic_load_n(&site_unloads, __ATOMIC_RELAXED))
        __atomic_fetch_add(&site_reloads, 1, __ATOMIC_RELAXED);
    return module;
}

static const struct module *module_at(uintptr_t address, bool just_loaded)
{
    return named_module(address) ?: add_module(address, just_loaded);
}

profile_ref site_module(uintptr_t address)
{
    const struct module *module = module_at(address, false);
    return module ? module->ref : 0;
}

void site_module_loaded(const struct link_map *map)
{
    /* The program has no name here. The kernel knows it, unless the loader was the command. */
    if (map->l_name[0] ? map->l_name[0] != '/' : !getauxval(AT_BASE))
        module_at((uintptr_t)map->l_ld, true);
}

profile_ref site_intern(uintptr_t address, const struct site_source *source)
{
    if (site_is_code(address))
        return (profile_ref)address;
    const struct module *module = module_at(address, false);
    struct profile_site key = {.address = address};
    if (module && module->ref) {
        key.module = module->ref;
        key.address -= module->bias;
    }
    if (source && source->file) {
        key.source = intern_string(source->file, STORE_DETAIL);
        key.line = source->line;
    }
    return intern_object(INTERN_SITE, &key, sizeof key, sizeof key, STORE_DETAIL);
}

static bool still_loaded(const struct module *module)
{
    struct module found = {.start = module->start};
    arch_call_saving_vectors(locate, &found);
    return found.map == module->map && found.start == module->start && found.end == module->end;
}

bool site_find_unloaded(void)
{
    bool changed = false;
    struct module *kept = __atomic_load_n(&modules, __ATOMIC_ACQUIRE);
    for (struct module *module = kept; module; module = module->next) {
        if (!module->unloaded && !still_loaded(module))
            changed = module->unloaded = true;
        /* Unlinking is safe beside readers, as nothing is freed; the head is left to inserters. */
        if (module->unloaded && module != kept)
            kept->next = module->next;
        else
            kept = module;
    }
    if (changed)
        __atomic_fetch_add(&site_unloads, 1, __ATOMIC_RELAXED);
    return changed;
}
