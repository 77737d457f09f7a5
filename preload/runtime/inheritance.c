#include "preload/runtime/inheritance.h"

#include <limits.h>
#include <string.h>

#include "common/base/image.h"
#include "common/format/attach.h"
#include "common/settings/settings.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/elf.h"
#include "preload/sys/environment.h"
#include "preload/sys/file.h"

#define PRELOAD "LD_PRELOAD="
#define OURS "CPROF_"

/* Twice as many as there are settings. */
enum { MOST_VARIABLES = 48 };

/* Absolute, or empty if it will not do in LD_PRELOAD. */
static const char *own_path = "";
static const char *own_name = IMAGE_LIBRARY_NAME;
static char *variables[MOST_VARIABLES + 1];
static size_t variable_count;

/* One library in the value of LD_PRELOAD. */
struct item {
    const char *bytes;
    size_t size;
};

static bool starts_with(const char *string, const char *prefix)
{
    return *string == *prefix && !strncmp(string, prefix, strlen(prefix));
}

static void keep_variable(const char *variable)
{
    char *copy = variable_count < MOST_VARIABLES ? arena_copy(variable, strlen(variable)) : NULL;
    if (copy)
        variables[variable_count++] = copy;
}

void inheritance_start(void)
{
    static bool started;
    if (__atomic_exchange_n(&started, true, __ATOMIC_RELAXED))
        return;
    for (char *const *environment = environment_current(); *environment; environment++)
        if (starts_with(*environment, OURS))
            keep_variable(*environment);
    const char *path = elf_self()->l_name;
    /* With the prefix, a new program would take itself for an attached one. A descriptor that the
     * library came by has been closed. */
    if (attachment_loaded_us(elf_self())) {
        path += strlen(ATTACH_PATH_PREFIX);
        if (starts_with(path, "/proc/"))
            return;
    }
    own_name = text_basename(path);
    if (*path != '/') {
        struct text absolute = {.bytes = arena_claim(PATH_MAX), .capacity = PATH_MAX};
        if (absolute.bytes)
            file_absolute(&absolute, path);
        path = absolute.bytes && !absolute.cut ? absolute.bytes : "";
    }
    if (*path == '/' && !path[strcspn(path, IMAGE_PRELOAD_SPECIALS)])
        own_path = path;
}

static bool next_item(const char **rest, struct item *item)
{
    while (**rest && strchr(IMAGE_PRELOAD_SEPARATORS, **rest))
        ++*rest;
    *item = (struct item){*rest, strcspn(*rest, IMAGE_PRELOAD_SEPARATORS)};
    *rest += item->size;
    return item->size;
}

static bool is_named(struct item item, const char *name)
{
    size_t size = strlen(name);
    if (item.size < size)
        return false;
    const char *end = item.bytes + item.size - size;
    return !memcmp(end, name, size) && (end == item.bytes || end[-1] == '/');
}

static bool is_ours(struct item item)
{
    return item.size < PATH_MAX && (is_named(item, own_name) || is_named(item, IMAGE_LIBRARY_NAME));
}

/* What a bare name or a relative path means depends on LD_LIBRARY_PATH and the working folder. */
static struct item anchored(struct item item)
{
    bool firm = *item.bytes == '/' && strcspn(item.bytes, IMAGE_PRELOAD_SPECIALS) == item.size;
    return firm || !*own_path ? item : (struct item){own_path, strlen(own_path)};
}

/* The first mention of the library in the last LD_PRELOAD, which is the one that glibc obeys. */
static bool find_library(char *const *environment, struct item *item)
{
    const char *rest = "";
    for (; environment && *environment; environment++)
        if (starts_with(*environment, PRELOAD))
            rest = *environment + strlen(PRELOAD);
    while (next_item(&rest, item))
        if (is_ours(*item))
            return true;
    return false;
}

const char *inheritance_library(char *const *environment, size_t *size)
{
    struct item item;
    if (!find_library(environment, &item))
        return NULL;
    item = anchored(item);
    *size = item.size;
    return item.bytes;
}

bool inheritance_is_whole(char *const *environment)
{
    struct item item;
    return find_library(environment, &item) && anchored(item).bytes == item.bytes &&
           (settings_variable(environment, ENVIRONMENT_JOIN) ||
            !settings_variable(variables, ENVIRONMENT_JOIN));
}

static size_t most_entries(char *const *environment)
{
    size_t count = 0;
    while (environment[count])
        count++;
    return count + variable_count + 1;
}

size_t inheritance_copy_bytes(char *const *environment)
{
    size_t bytes = most_entries(environment) * sizeof *environment;
    for (; *environment; environment++)
        if (starts_with(*environment, PRELOAD))
            bytes += strlen(*environment) + strlen(own_path) + 1;
    return bytes;
}

/* Writes the variable anew at *room, and moves that on. NULL if no library is left in it. */
static char *rewrite_preload(char **room, const char *variable, bool loads)
{
    struct text out = {.bytes = *room, .capacity = strlen(variable) + strlen(own_path) + 1};
    struct item item;
    for (const char *rest = variable + strlen(PRELOAD); next_item(&rest, &item);) {
        if (is_ours(item)) {
            if (!loads)
                continue;
            item = anchored(item);
            loads = false;
        }
        text_add(&out, out.size ? ":" : PRELOAD);
        text_append(&out, item.bytes, item.size);
    }
    *room += out.capacity;
    return out.size ? out.bytes : NULL;
}

static bool has_namesake(char *const *environment, const char *variable)
{
    size_t size = strcspn(variable, "=") + 1;
    for (; *environment; environment++)
        if (!strncmp(*environment, variable, size))
            return true;
    return false;
}

char **inheritance_copy(void *room, char *const *environment, bool loads)
{
    char **copy = room, **end = copy, *strings = (char *)(copy + most_entries(environment));
    for (char *const *entry = environment; *entry; entry++) {
        *end = starts_with(*entry, PRELOAD) ? rewrite_preload(&strings, *entry, loads) : *entry;
        end += *end != NULL;
    }
    /* Without the ticket it would begin a run of its own, and print a table into its output. */
    bool lost = loads && !settings_variable(environment, ENVIRONMENT_JOIN);
    for (size_t i = 0; lost && i < variable_count; i++)
        if (!has_namesake(environment, variables[i]))
            *end++ = variables[i];
    *end = NULL;
    return copy;
}
