#include "cli/model/debug/perf_map.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/model/debug/extents.h"
#include "cli/model/debug/perf_map_file.h"
#include "common/format/identity.h"

enum {
    MOST_BYTES = 128 << 20, /* of all files together */
    LONGEST_NAME = 1024,
    MOST_OVERLAPS = 64, /* how far back a search looks for code that later took an address */
};

/* Processes that had one pid lead to one file. */
struct file {
    uint64_t device, inode;
    struct list extents; /* owned by their names */
};

static const struct {
    const char *program, *remedy;
} runtimes[] = {
    {"node", "run node with --perf-basic-prof"},
    {"java", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"},
    {"dotnet", "set DOTNET_PerfMapEnabled=1"},
    {"mono", "run mono with --jitmap"},
    {"beam", "set ERL_FLAGS='+JPperf map'"},
    {"php", "run php with -d opcache.jit_debug=0x10"},
};

#define ANY_REMEDY "have its compiler write /tmp/perf-PID.map"

void perf_maps_add_process(struct perf_maps *maps, struct names *names,
                           const struct code_owner *process)
{
    *(struct code_owner *)list_add_new(&maps->processes, names->pool, sizeof *process) = *process;
}

/* A line is "START SIZE NAME", in hexadecimal with or without 0x. */
static void add_line(struct list *extents, struct pool *pool, char *line)
{
    char *size_text, *name;
    uint64_t start = strtoull(line, &size_text, 16), size = strtoull(size_text, &name, 16);
    if (size_text != line && name != size_text && size && name[0] == ' ' && name[1])
        extents_add(extents, pool, start, size, name + 1);
}

static void read_lines(struct list *extents, struct pool *pool, int fd, size_t size)
{
    char *bytes = pool_take(pool, size + 1);
    ssize_t got = read(fd, bytes, size);
    char *end = bytes + (got > 0 ? got : 0);
    /* A last line without its end is still being written. */
    for (char *next; (next = memchr(bytes, '\n', (size_t)(end - bytes))); bytes = next + 1) {
        *next = '\0';
        add_line(extents, pool, bytes);
    }
    extents_sort(extents, pool);
}

/* False if the file is too large. */
static bool read_file(struct perf_maps *maps, struct pool *pool, int fd, const struct stat *status)
{
    struct file key = {status->st_dev, .inode = status->st_ino};
    size_t key_size = offsetof(struct file, extents), size = (size_t)status->st_size;
    if (map_find(&maps->files, &key, key_size))
        return true;
    if (size > MOST_BYTES - maps->bytes)
        return false;
    maps->bytes += size;
    struct file *file = map_get(&maps->files, pool, &key, key_size, sizeof key);
    read_lines(&file->extents, pool, fd, size);
    return true;
}

static void suggest_flag(struct perf_maps *maps, const char *program)
{
    for (size_t i = 0; !maps->remedy && i < sizeof runtimes / sizeof *runtimes; i++) {
        if (!strncmp(program, runtimes[i].program, strlen(runtimes[i].program)))
            maps->remedy = runtimes[i].remedy;
    }
}

static void open_process(struct perf_maps *maps, struct names *names,
                         const struct code_owner *process, uint64_t boot)
{
    struct stat status;
    const char *refusal = NULL;
    int fd = process->boot == boot ? perf_map_file_open(process, &status, &refusal) : -1;
    if (fd >= 0 && !read_file(maps, names->pool, fd, &status))
        refusal = "is too large to read";
    if (fd >= 0)
        close(fd);
    if (refusal)
        maps->remedy = names_format(names, "/tmp/perf-%d.map %s", process->pid, refusal);
    else if (fd < 0 && process->program)
        suggest_flag(maps, process->program);
}

/* Freed code's addresses are used again, so the latest line wins. Names lie in the file's order. */
static const char *name_in(const struct list *extents, uint64_t address)
{
    const char *name = NULL;
    size_t end = extents_up_to(extents, address);
    for (size_t i = end > MOST_OVERLAPS ? end - MOST_OVERLAPS : 0; i < end; i++) {
        const struct extent *extent = extents->items[i];
        if (address - extent->start < extent->size && (!name || (const char *)extent->owner > name))
            name = extent->owner;
    }
    return name;
}

/* V8 writes "JS:*NAME FILE:LINE:COLUMN", with a mark for each tier that compiled the function. */
static bool name_javascript(struct names *names, struct place *place, const char *name)
{
    static const char *const tags[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    size_t tag = 0, count = sizeof tags / sizeof *tags;
    while (tag < count && strncmp(name, tags[tag], strlen(tags[tag])) != 0)
        tag++;
    if (tag == count)
        return false;
    name += strlen(tags[tag]);
    name += strspn(name, "*~^+'");
    const char *space = strstr(name, " /") ?: strrchr(name, ' '), *column = strrchr(name, ':');
    if (!space || !column || column < space)
        return false;
    place->name = space == name ? names_string(names, "(anonymous)")
                                : names_text(names, name, (size_t)(space - name));
    bool has_column = memchr(space, ':', (size_t)(column - space));
    place->source =
        names_text(names, space + 1, has_column ? (size_t)(column - space - 1) : strlen(space + 1));
    return true;
}

void perf_maps_resolve(struct perf_maps *maps, struct names *names, struct place *place)
{
    uint64_t boot = maps->opened < maps->processes.count ? identity_boot() : 0;
    while (maps->opened < maps->processes.count)
        open_process(maps, names, maps->processes.items[maps->opened++], boot);
    const char *agreed = NULL;
    LIST_EACH (const struct file, file, &maps->files.entries) {
        /* A return address may already belong to the next function. */
        const char *name = name_in(&file->extents, place->address - 1);
        if (name && agreed && strcmp(name, agreed) != 0) {
            names_note_missing(names, MISSING_GENERATED, "two processes had code at one address");
            return;
        }
        agreed = name ?: agreed;
    }
    if (agreed)
        agreed = names_text(names, agreed, strnlen(agreed, LONGEST_NAME));
    if (agreed && !name_javascript(names, place, agreed))
        place->name = agreed;
    if (!agreed && (maps->remedy || !maps->bytes))
        names_note_missing(names, MISSING_GENERATED, maps->remedy ?: ANY_REMEDY);
}
