#include "cli/model/linkage.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/term/message.h"
#include "common/format/function_rule.h"

/* Arrays grow as streams in memory. */
struct reading {
    FILE *imports, *exports, *files, *paths;
    const char *module;
    size_t order;
    Elf *elf;
    Elf_Data *symbols;
    size_t strings;
};

static const char *symbol_name(const struct reading *reading, size_t index, GElf_Sym *symbol)
{
    if (!index || !gelf_getsym(reading->symbols, (int)index, symbol))
        return NULL;
    return elf_strptr(reading->elf, reading->strings, symbol->st_name);
}

static void read_exports(struct reading *reading)
{
    GElf_Sym symbol;
    for (size_t i = 1; i < reading->symbols->d_size / sizeof symbol; i++) {
        struct linkage_export export = {symbol_name(reading, i, &symbol), reading->module,
                                        reading->order};
        if (export.name && symbol.st_shndx != SHN_UNDEF &&
            (GELF_ST_TYPE(symbol.st_info) == STT_FUNC ||
             GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC))
            fwrite(&export, sizeof export, 1, reading->exports);
    }
}

static void read_imports(struct reading *reading, Elf_Data *relocations)
{
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        size_t type = GELF_R_TYPE(relocation.r_info);
        struct linkage_import import = {
            .name = symbol_name(reading, GELF_R_SYM(relocation.r_info), &symbol),
            .caller = reading->module,
            .by_address = type != R_X86_64_JUMP_SLOT && type != R_AARCH64_JUMP_SLOT,
        };
        if (import.name)
            fwrite(&import, sizeof import, 1, reading->imports);
    }
}

/* Returns what is wrong with the file, or NULL. Its mapping and `path` stay, for the names. */
static const char *read_module(struct reading *reading, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return strerror(errno);
    reading->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    close(fd);
    fwrite(&reading->elf, sizeof reading->elf, 1, reading->files);
    if (gelf_getclass(reading->elf) != ELFCLASS64)
        return "not a 64-bit ELF file";
    fwrite(&path, sizeof path, 1, reading->paths);
    reading->module = basename(path);
    reading->order++;
    reading->symbols = NULL;
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(reading->elf, at)) && gelf_getshdr(at, &header);)
        if (header.sh_type == SHT_DYNSYM && (reading->symbols = elf_getdata(at, NULL))) {
            reading->strings = header.sh_link;
            read_exports(reading);
        }
    if (!reading->symbols)
        return "statically linked, so none of its calls can be traced";
    for (Elf_Scn *at = NULL; (at = elf_nextscn(reading->elf, at)) && gelf_getshdr(at, &header);)
        if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC &&
            !library_keeps_its_calls(reading->module))
            read_imports(reading, elf_getdata(at, NULL));
    return NULL;
}

/* A line of ldd: "\tNAME => PATH (0x…)", "\tPATH (0x…)" or "\tNAME => not found". */
static void read_listed(struct reading *reading, char *line)
{
    char *arrow = strstr(line, " => "), *path = arrow ? arrow + 4 : line + 1;
    char *address = strrchr(path, '(');
    if (arrow && !address) {
        message("%.*s: not found, so its functions are left out", (int)(arrow - line - 1),
                line + 1);
    } else if (address && address > path && strchr(path, '/')) {
        address[-1] = '\0';
        const char *problem = read_module(reading, path);
        if (problem)
            message("%s: %s", path, problem);
    }
}

/* Only the loader knows all its search rules. */
static bool read_libraries(struct reading *reading, char *program, char **lines)
{
    int ends[2], error = pipe2(ends, O_CLOEXEC) ? errno : 0;
    pid_t pid;
    if (!error) {
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        error =
            posix_spawnp(&pid, "ldd", &actions, NULL, (char *[]){"ldd", program, NULL}, environ);
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
    }
    if (error) {
        message("ldd: %s", strerror(error));
        return false;
    }
    FILE *listing = fdopen(ends[0], "r");
    char *rest = getdelim(lines, &(size_t){0}, '\0', listing) > 0 ? *lines : NULL;
    for (char *line; (line = strsep(&rest, "\n")) && *line;)
        read_listed(reading, line);
    fclose(listing);
    int status = 0;
    waitpid(pid, &status, 0);
    if (status)
        message("%s: this system's loader cannot load it", program);
    return !status;
}

static int compare_export_names(const void *a, const void *b)
{
    return strcmp(((const struct linkage_export *)a)->name,
                  ((const struct linkage_export *)b)->name);
}

static int compare_exports(const void *left, const void *right)
{
    const struct linkage_export *a = left, *b = right;
    return strcmp(a->name, b->name) ?: (a->order > b->order) - (a->order < b->order);
}

static int compare_imports(const void *left, const void *right)
{
    const struct linkage_import *a = left, *b = right;
    return strcmp(a->name, b->name) ?: strcmp(a->caller, b->caller) ?: a->by_address - b->by_address;
}

/* Keeps one import for each function and caller, if another module defines the function. */
static void bind_imports(struct linkage *linkage)
{
    qsort(linkage->exports, linkage->export_count, sizeof *linkage->exports, compare_exports);
    qsort(linkage->imports, linkage->import_count, sizeof *linkage->imports, compare_imports);
    struct linkage_import *kept = linkage->imports, *end = kept + linkage->import_count;
    for (struct linkage_import *import = kept; import < end; import++) {
        const struct linkage_export *export =
            bsearch(&(struct linkage_export){.name = import->name}, linkage->exports,
                    linkage->export_count, sizeof *export, compare_export_names);
        while (export && export > linkage->exports && !compare_export_names(export - 1, export))
            export --;
        bool repeated = kept > linkage->imports && kept[-1].caller == import->caller &&
                        !strcmp(kept[-1].name, import->name);
        if (export && export->library != import->caller && !repeated) {
            import->library = export->library;
            *kept++ = *import;
        }
    }
    linkage->import_count = (size_t)(kept - linkage->imports);
}

bool linkage_read(const char *path, struct linkage *linkage)
{
    elf_version(EV_CURRENT);
    *linkage = (struct linkage){0};
    size_t files_bytes, paths_bytes;
    struct reading reading = {
        .files = open_memstream((char **)&linkage->files, &files_bytes),
        .paths = open_memstream((char **)&linkage->paths, &paths_bytes),
        .imports = open_memstream((char **)&linkage->imports, &linkage->import_count),
        .exports = open_memstream((char **)&linkage->exports, &linkage->export_count),
    };
    const char *problem = read_module(&reading, path);
    if (problem)
        message("%s: %s", path, problem);
    /* $ORIGIN is where the file itself is, not a link to it. */
    char *resolved = problem ? NULL : realpath(path, NULL);
    bool complete = resolved && read_libraries(&reading, resolved, &linkage->listing);
    free(resolved);
    fclose(reading.imports);
    fclose(reading.exports);
    fclose(reading.files);
    fwrite(&(const char *){NULL}, sizeof(const char *), 1, reading.paths);
    fclose(reading.paths);
    linkage->import_count /= sizeof *linkage->imports;
    linkage->export_count /= sizeof *linkage->exports;
    bind_imports(linkage);
    return complete;
}
