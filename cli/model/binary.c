/* Finds a module's file and its separate debug file where gdb would, on this machine alone. */
#include "cli/model/binary.h"
#include "common/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* Compressed debug information is inflated whole, at about a millisecond for this much. */
enum { QUICK_COMPRESSED_BYTES = 128 << 10 };

static void close_elf(struct elf_file *file)
{
    if (file->elf) {
        elf_end(file->elf);
        close(file->fd);
    }
    file->elf = NULL;
}

static bool open_elf(struct elf_file *file, const char *path, struct stat *status)
{
    if (stat(path, status) || !S_ISREG(status->st_mode) ||
        (file->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
        return false;
    file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    if (!file->elf)
        close(file->fd);
    return file->elf;
}

static bool has_build_id(Elf *elf, const struct module *module)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    if (size > (ssize_t)sizeof module->build_id)
        size = sizeof module->build_id;
    return size == (ssize_t)module->build_id_size && !memcmp(id, module->build_id, (size_t)size);
}

static bool is_unchanged(Elf *elf, const struct stat *status, const struct module *module)
{
    return module->build_id_size ? has_build_id(elf, module) : module_has_status(module, status);
}

static bool has_checksum(Elf *elf, GElf_Word checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

static bool try_debug_file(struct binary *binary, const struct module *module, const char *path,
                           GElf_Word checksum)
{
    struct stat status;
    if (!strcmp(path, module->path) || !open_elf(&binary->debug, path, &status))
        return false;
    Elf *elf = binary->debug.elf;
    if (!(module->build_id_size ? has_build_id(elf, module) : has_checksum(elf, checksum)))
        close_elf(&binary->debug);
    return binary->debug.elf;
}

static bool find_by_build_id(struct binary *binary, const struct module *module)
{
    TEXT_LOCAL(path, PATH_MAX);
    text_add(&path, DEBUG_ROOT "/.build-id/");
    for (size_t i = 0; i < module->build_id_size; i++)
        text_format(&path, i == 1 ? "/%02x" : "%02x", module->build_id[i]);
    text_add(&path, ".debug");
    return module->build_id_size && try_debug_file(binary, module, path.bytes, 0);
}

static void find_by_link(struct binary *binary, const struct module *module)
{
    static const struct {
        const char *root, *subfolder;
    } places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(binary->own.elf, &checksum);
    int folder_size = (int)(text_basename(module->path) - module->path);
    for (size_t i = 0; link && i < sizeof places / sizeof *places; i++) {
        TEXT_LOCAL(path, PATH_MAX);
        text_format(&path, "%s%.*s%s%s", places[i].root, folder_size, module->path,
                    places[i].subfolder, link);
        if (try_debug_file(binary, module, path.bytes, checksum))
            return;
    }
}

static Dwarf *open_dwarf(Elf *elf, enum symbols_effort effort)
{
    if (!elf)
        return NULL;
    uint64_t compressed = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED)
            compressed += header.sh_size;
    }
    if (effort == SYMBOLS_QUICK && compressed > QUICK_COMPRESSED_BYTES)
        return NULL;
    return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

void binary_open(struct binary *binary, const struct module *module, enum symbols_effort effort)
{
    struct stat status;
    elf_version(EV_CURRENT);
    if (!open_elf(&binary->own, module->path, &status)) {
        binary->missing = module->path[0] == '/';
    } else if (!is_unchanged(binary->own.elf, &status, module)) {
        close_elf(&binary->own);
        binary->changed = true;
    }
    binary->dwarf = open_dwarf(binary->own.elf, effort);
    if (binary->dwarf)
        return;
    if (!find_by_build_id(binary, module) && binary->own.elf)
        find_by_link(binary, module);
    binary->dwarf = open_dwarf(binary->debug.elf, effort);
}

void binary_close(struct binary *binary)
{
    dwarf_end(binary->dwarf);
    close_elf(&binary->own);
    close_elf(&binary->debug);
}
