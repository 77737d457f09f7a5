#include "cli/cmd/attach/host.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/base/image.h"

bool host_fail(struct host *host, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(host->problem, sizeof host->problem, format, arguments);
    va_end(arguments);
    return false;
}

static struct region parse_region(char *line)
{
    struct region region = {0};
    region.start = strtoull(line, &line, 16);
    region.end = strtoull(line + 1, &line, 16);
    memcpy(region.access, line + 1, 4);
    region.offset = strtoull(line + 5, &line, 16);
    unsigned major = (unsigned)strtoul(line, &line, 16);
    region.device = makedev(major, (unsigned)strtoul(line + 1, &line, 16));
    region.inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    region.path = strndup(line, strcspn(line, "\n"));
    return region;
}

struct region_list host_regions(pid_t tid)
{
    struct region_list list = {0};
    char path[32], *line = NULL;
    size_t room = 0;
    snprintf(path, sizeof path, "/proc/%d/maps", tid);
    FILE *file = fopen(path, "re");
    while (file && getline(&line, &room, file) > 0) {
        struct region *larger = reallocarray(list.regions, list.count + 1, sizeof *larger);
        if (!larger)
            break;
        list.regions = larger;
        larger[list.count] = parse_region(line);
        list.count += larger[list.count].path != NULL;
    }
    free(line);
    if (file)
        fclose(file);
    return list;
}

void host_free_regions(struct region_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->regions[i].path);
    free(list->regions);
    *list = (struct region_list){0};
}

const struct region *host_region_at(const struct region_list *list, uint64_t address)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->regions[i].start <= address && address < list->regions[i].end)
            return &list->regions[i];
    return NULL;
}

/* Its path may mean another file to us, or have been given to a newer one. */
static int open_mapped(const struct host *host, const struct region *region)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, host->tid, region->start,
             region->end);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    snprintf(path, sizeof path, "/proc/%d/root%s", host->tid, region->path);
    const char *others[] = {path, region->path};
    struct stat status;
    for (size_t i = 0; fd < 0 && i < 2; i++)
        if (!stat(others[i], &status) && S_ISREG(status.st_mode) && status.st_ino == region->inode)
            fd = open(others[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd;
}

static int find_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr start,
                    char **file_name, Elf **elf)
{
    const struct host *host = *context;
    const struct region *region = host_region_at(&host->map, start);
    int fd = region->inode ? open_mapped(host, region) : -1;
    if (fd >= 0)
        return fd;
    /* By this name, libdw reads the module from the process's memory. */
    char in_memory[32];
    (void)name;
    snprintf(in_memory, sizeof in_memory, "[vdso: %d]", host->tid);
    return dwfl_linux_proc_find_elf(module, context, in_memory, start, file_name, elf);
}

static int find_no_debug_file(Dwfl_Module *module, void **context, const char *name,
                              Dwarf_Addr start, const char *file_name, const char *link,
                              GElf_Word checksum, char **found)
{
    (void)module, (void)context, (void)name, (void)start;
    (void)file_name, (void)link, (void)checksum, (void)found;
    return -1;
}

static bool starts_with(const char *string, const char *prefix)
{
    return !strncmp(string, prefix, strlen(prefix));
}

static void add_module(struct host *host, const struct region *first, uint64_t end)
{
    Dwfl_Module *module = dwfl_report_module(host->modules, first->path, first->start, end);
    void **context;
    if (!module)
        return;
    dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = host;
    const char *name = text_basename(first->path);
    /* A namespace that dlmopen made has another, which was mapped later and so lies lower. */
    if (starts_with(name, "libc.so.6") || starts_with(name, "libc-2."))
        host->libc = module;
    else if (starts_with(name, IMAGE_LIBRARY_NAME))
        host->library = module;
}

/* A module is a run of one file's regions, of which one is code. */
static void add_modules(struct host *host)
{
    const struct region *end = host->map.regions + host->map.count;
    for (const struct region *first = host->map.regions, *next; first < end; first = next) {
        bool has_code = first->access[2] == 'x';
        for (next = first + 1; next < end && first->inode && next->inode == first->inode &&
                               next->device == first->device;
             next++)
            has_code |= next->access[2] == 'x';
        if (has_code && !first->offset && (first->inode || !strcmp(first->path, "[vdso]")))
            add_module(host, first, next[-1].end);
    }
}

static Dwfl_Module *module_by_vector(const struct host *host, uint64_t type)
{
    Elf64_auxv_t vector[128] = {0};
    tasks_read((char *)vector, sizeof vector, "/proc/%d/auxv", host->tid);
    for (const Elf64_auxv_t *entry = vector; entry->a_type; entry++)
        if (entry->a_type == type && entry->a_un.a_val)
            return dwfl_addrmodule(host->modules, entry->a_un.a_val);
    return NULL;
}

static int consider_allocator(Dwfl_Module *module, void **context, const char *name,
                              Dwarf_Addr start, void *argument)
{
    struct host *host = argument;
    (void)context, (void)start;
    name = text_basename(name);
    /* Reading every module's symbols would take long. */
    bool may_be_one = module == host->program || strstr(name, "alloc") || strstr(name, "san.so");
    if (!may_be_one || !host_symbol(module, "malloc"))
        return DWARF_CB_OK;
    host->allocator = module;
    return DWARF_CB_ABORT;
}

bool host_read_modules(struct host *host)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf,
                                             .find_debuginfo = find_no_debug_file};
    host_free_regions(&host->map);
    dwfl_end(host->modules);
    host->libc = host->library = NULL;
    host->map = host_regions(host->tid);
    if (!(host->modules = dwfl_begin(&callbacks)) || !host->map.count)
        return host_fail(host, "it has ended");
    add_modules(host);
    dwfl_report_end(host->modules, NULL, NULL);
    host->program = module_by_vector(host, AT_PHDR);
    host->loader = module_by_vector(host, AT_BASE);
    host->allocator = host->libc;
    dwfl_getmodules(host->modules, consider_allocator, host, 0);
    return true;
}

static bool find_living_thread(struct host *host)
{
    struct pid_list threads = tasks_threads(host->pid);
    struct task_status status;
    for (size_t i = 0; !host->tid && i < threads.count; i++)
        if (tasks_status(threads.pids[i], &status) && !strchr("ZX", status.state))
            host->tid = threads.pids[i];
    free(threads.pids);
    return host->tid;
}

bool host_open(struct host *host, pid_t pid)
{
    *host = (struct host){.pid = pid, .memory = -1};
    if (!tasks_status(pid, &host->status))
        return host_fail(host, "there is no such process");
    if (host->status.process != pid)
        return host_fail(host, "it is a thread; attach to its process, %d", host->status.process);
    if (!find_living_thread(host))
        return host_fail(host, "it has ended, and its parent has not collected it");
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", host->tid);
    host->memory = open(path, O_RDWR | O_CLOEXEC);
    return true;
}

void host_close(struct host *host)
{
    host_free_regions(&host->map);
    dwfl_end(host->modules);
    if (host->memory >= 0)
        close(host->memory);
}

bool host_read(const struct host *host, uint64_t address, void *bytes, size_t size)
{
    return pread(host->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool host_write(const struct host *host, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(host->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

void host_visit_symbols(Dwfl_Module *module, host_visitor *visit, void *context)
{
    int count = module ? dwfl_module_getsymtab(module) : 0;
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || symbol.st_shndx == SHN_UNDEF)
            continue;
        if (visit(name, GELF_ST_TYPE(symbol.st_info) == STT_TLS ? symbol.st_value : address,
                  symbol.st_size, context))
            return;
    }
}

struct search {
    const char *name;
    uint64_t address;
};

static bool match(const char *name, uint64_t address, uint64_t size, void *context)
{
    struct search *search = context;
    size_t length = strlen(search->name);
    (void)size;
    /* A full symbol table has versions in its names. */
    if (strncmp(name, search->name, length) != 0 || (name[length] && name[length] != '@'))
        return false;
    search->address = address;
    return true;
}

uint64_t host_symbol(Dwfl_Module *module, const char *name)
{
    struct search search = {name, 0};
    host_visit_symbols(module, match, &search);
    return search.address;
}
