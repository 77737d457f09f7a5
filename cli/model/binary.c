#include "cli/model/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Compressed debug information is inflated whole, at about a millisecond for this much. */
enum { QUICK_COMPRESSED_BYTES = 128 << 10 };

/* ELFCOMPRESS_ZSTD, which older headers lack. */
enum { COMPRESSED_WITH_ZSTD = 2 };

struct sections {
    bool has_symbols, has_dwarf, uses_zstd;
    uint64_t compressed_bytes;
};

static struct sections sections_of(Elf *elf)
{
    struct sections sections = {0};
    size_t names;
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    while (!elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section)) &&
           gelf_getshdr(section, &header)) {
        const char *name = elf_strptr(elf, names, header.sh_name);
        sections.has_symbols |= header.sh_type == SHT_SYMTAB;
        sections.has_dwarf |= name && strstr(name, "debug_info");
        sections.compressed_bytes += header.sh_flags & SHF_COMPRESSED ? header.sh_size : 0;
        GElf_Chdr packing;
        sections.uses_zstd |= header.sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &packing) &&
                              packing.ch_type == COMPRESSED_WITH_ZSTD;
    }
    return sections;
}

static void add_sections(struct binary *binary, struct sections sections)
{
    binary->compressed_bytes += sections.compressed_bytes;
    binary->has_dwarf |= sections.has_dwarf;
    binary->uses_zstd |= sections.uses_zstd;
}

static bool has_servers(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    return servers && *servers;
}

/* The standard search ends by loading an HTTP client and some thirty libraries, even with no server
 * to ask, unless the module has no build id. So a debug link is followed for a module that has
 * none, and checked by its checksum. */
static int follow_link(const char *path, const char *link, GElf_Word checksum, char **found)
{
    static const Dwfl_Callbacks none;
    Dwfl *search = dwfl_begin(&none);
    Dwfl_Module *nameless = dwfl_report_module(search, path, 0, 0);
    int fd = dwfl_standard_find_debuginfo(nameless, NULL, path, 0, path, link, checksum, found);
    dwfl_end(search);
    return fd;
}

/* libdwfl calls this again for the DWARF that several files share, as dwz leaves it. libdw finds
 * that by itself, unless it is on a server. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    struct binary *binary = *user;
    if (!binary->wants_debug_file)
        return has_servers() ? dwfl_standard_find_debuginfo(module, user, name, base, path, link,
                                                            checksum, found)
                             : -1;
    binary->wants_debug_file = false;
    int fd = (has_servers() ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo)(
        module, user, name, base, path, link, checksum, found);
    if (fd < 0 && link)
        fd = follow_link(path, link, checksum, found);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    add_sections(binary, sections_of(elf));
    elf_end(elf);
    return fd;
}

static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};

/* Takes over `fd`. */
static void report_module(struct binary *binary, const char *path, int fd)
{
    binary->session = dwfl_begin(&callbacks);
    binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
    void **user;
    if (binary->module && dwfl_module_info(binary->module, &user, 0, 0, 0, 0, 0, 0))
        *user = binary;
    else
        close(fd);
}

/* Returns whether `path` is a regular file. A profile can name anything, such as a FIFO. */
static bool open_module(struct binary *binary, const char *path, struct stat *status)
{
    int fd = stat(path, status) || !S_ISREG(status->st_mode)
                 ? -1
                 : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0)
        report_module(binary, path, fd);
    return fd >= 0;
}

static Elf *elf_of(const struct binary *binary)
{
    Dwarf_Addr bias;
    return binary->module ? dwfl_module_getelf(binary->module, &bias) : NULL;
}

static bool is_unchanged(Elf *elf, const struct stat *status, const struct module *module)
{
    if (!module->build_id_size)
        return module_has_status(module, status);
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    if (size > (ssize_t)sizeof module->build_id)
        size = sizeof module->build_id;
    return size == (ssize_t)module->build_id_size && !memcmp(id, module->build_id, (size_t)size);
}

static void open_from_server(struct binary *binary, const struct module *module)
{
    static const Dwfl_Callbacks none;
    Dwfl *search = dwfl_begin(&none);
    Dwfl_Module *absent = dwfl_report_module(search, "", 0, 0);
    char *found = NULL;
    int fd = dwfl_module_report_build_id(absent, module->build_id, module->build_id_size, 0)
                 ? -1
                 : dwfl_standard_find_debuginfo(absent, NULL, "", 0, NULL, NULL, 0, &found);
    if (fd >= 0)
        report_module(binary, module->path, fd);
    free(found);
    dwfl_end(search);
}

/* The debug file has all the names, when the file that ran is gone. */
static void open_by_build_id(struct binary *binary, const struct module *module)
{
    TEXT_LOCAL(path, 128);
    text_add(&path, "/usr/lib/debug/.build-id/");
    for (size_t i = 0; i < module->build_id_size; i++)
        text_format(&path, i == 1 ? "/%02x" : "%02x", module->build_id[i]);
    text_add(&path, ".debug");
    if (!open_module(binary, path.bytes, &(struct stat){0}) && has_servers())
        open_from_server(binary, module);
}

void binary_open(struct binary *binary, const struct module *module, bool quick)
{
    struct stat status;
    if (!open_module(binary, module->path, &status)) {
        binary->missing = module->path[0] == '/';
    } else if (!binary->module || !is_unchanged(elf_of(binary), &status, module)) {
        binary_close(binary);
        *binary = (struct binary){.changed = true};
    }
    if (!binary->module && module->build_id_size)
        open_by_build_id(binary, module);
    if (!binary->module)
        return;
    struct sections own = sections_of(elf_of(binary));
    add_sections(binary, own);
    binary->is_quick = quick;
    /* For a file with no symbols, this finds the debug file and inflates none of it. For any other,
     * the debug file's size would be known only too late. */
    binary->wants_debug_file = !own.has_dwarf && !(quick && own.has_symbols);
    dwfl_module_getsymtab(binary->module);
}

void binary_read_dwarf(struct binary *binary)
{
    if (!binary->module || (binary->is_quick && binary->compressed_bytes > QUICK_COMPRESSED_BYTES))
        return;
    binary->dwarf = dwfl_module_getdwarf(binary->module, &binary->bias);
    binary->is_unreadable = binary->has_dwarf && !binary->dwarf;
}

bool binary_lacks_dwarf(const struct binary *binary)
{
    return binary->is_unreadable || !binary->has_dwarf;
}

const char *binary_remedy(const struct binary *binary, struct names *names)
{
    if (binary->is_unreadable)
        return binary->uses_zstd ? "its debug information is packed with zstd, which needs "
                                   "elfutils 0.189"
                                 : "libdw cannot read its debug information";
    const char *path = dwfl_module_info(binary->module, 0, 0, 0, 0, 0, 0, 0);
    if (module_path_is_system(path))
        return has_servers()
                   ? "install its debug package; no server in DEBUGINFOD_URLS gave it"
                   : "install its debug package, or set DEBUGINFOD_URLS for 'cprof report'";
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf_of(binary), &checksum);
    return link ? names_format(names, "put this build's %s beside it", link)
                : "build it with -g, and do not strip it";
}

void binary_close(struct binary *binary)
{
    dwfl_end(binary->session);
}
