#include "cli/cmd/run/target.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/term/message.h"

#define UNTRACED ", so it runs untraced"

/* The kernel's limits on #! lines. */
enum { SCRIPT_LINE_BYTES = 256, SCRIPT_DEPTH = 5 };

/* This program's own header, which the library's is like. The linker defines it. */
extern const ElfW(Ehdr) __ehdr_start;

static int check_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return errno;
    return S_ISREG(status.st_mode) && !eaccess(path, X_OK) ? 0 : EACCES;
}

static int search(char *path, const char *command)
{
    if (strchr(command, '/') || !*command)
        return snprintf(path, PATH_MAX, "%s", command) < PATH_MAX ? check_executable(path)
                                                                  : ENAMETOOLONG;
    int error = ENOENT;
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        int size = (int)strcspn(folder, ":");
        if (snprintf(path, PATH_MAX, "%.*s/%s", size ? size : 1, size ? folder : ".", command) <
            PATH_MAX) {
            if (!check_executable(path))
                return 0;
            if (!access(path, F_OK))
                error = EACCES;
        }
        folder += size;
        if (!*folder)
            return error;
    }
}

static void follow_scripts(char *image)
{
    for (int depth = 0; depth < SCRIPT_DEPTH; depth++) {
        char line[SCRIPT_LINE_BYTES + 1] = "";
        int fd = open(image, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0)
            return;
        bool is_script = read(fd, line, SCRIPT_LINE_BYTES) > 2 && !strncmp(line, "#!", 2);
        close(fd);
        if (!is_script || sscanf(line + 2 + strspn(line + 2, " \t"), "%[^ \t\n]", image) != 1)
            return;
    }
}

/* Notes the libraries that it needs. Returns whether it has a name, as the loader itself does. */
static bool read_dynamic(struct target *target, Elf *elf)
{
    bool named = false;
    GElf_Shdr section;
    GElf_Dyn entry;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));) {
        if (!gelf_getshdr(at, &section) || section.sh_type != SHT_DYNAMIC)
            continue;
        for (int i = 0; gelf_getdyn(elf_getdata(at, NULL), i, &entry); i++) {
            named |= entry.d_tag == DT_SONAME;
            const char *name = entry.d_tag == DT_NEEDED
                                   ? elf_strptr(elf, section.sh_link, entry.d_un.d_val)
                                   : NULL;
            if (name && (strstr(name, "libasan.") || strstr(name, "libclang_rt.asan")))
                target->needs_asan = true;
        }
    }
    return named;
}

static Elf_Data *find_interpreter(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
                                        ELF_T_BYTE);
    return NULL;
}

static void examine_elf(struct target *target, Elf *elf)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return;
    Elf_Data *interpreter = find_interpreter(elf);
    bool named = read_dynamic(target, elf);
    if (!interpreter && !named) {
        target->warning = "is statically linked" UNTRACED;
        return;
    }
    if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS])
        target->warning = "is a 32-bit program" UNTRACED;
    else if (header.e_machine != __ehdr_start.e_machine)
        target->warning = "is built for another processor" UNTRACED;
    else if (interpreter && memmem(interpreter->d_buf, interpreter->d_size, "ld-musl", 7))
        target->warning = "uses musl, not glibc" UNTRACED;
    target->foreign = target->warning;
}

/* The loader ignores LD_PRELOAD in a program that gains privileges. */
static const char *privilege_warning(const char *image)
{
    struct stat status;
    struct statvfs mount;
    if (stat(image, &status) || statvfs(image, &mount) || (mount.f_flag & ST_NOSUID))
        return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return "is setuid" UNTRACED "; run cprof as the file's owner";
    if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getgid())
        return "is setgid" UNTRACED "; run cprof in the file's group";
    if (getuid() && getxattr(image, "security.capability", NULL, 0) > 0)
        return "has file capabilities" UNTRACED "; run cprof as root";
    return status.st_mode & S_ISUID ? "is setuid; it is traced only because you own it" : NULL;
}

int target_find(struct target *target, const char *command)
{
    *target = (struct target){0};
    int error = search(target->path, command);
    if (error)
        return error;
    memcpy(target->image, target->path, sizeof target->image);
    follow_scripts(target->image);
    int fd = open(target->image, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0) {
        elf_version(EV_CURRENT);
        Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
        examine_elf(target, elf);
        elf_end(elf);
        close(fd);
    }
    if (!target->warning)
        target->warning = privilege_warning(target->image);
    return 0;
}

int target_refused(const char *command, int error)
{
    bool missing = error == ENOENT;
    if (missing && !strchr(command, '/'))
        message("%s: command not found", command);
    else if (missing && !access(command, F_OK))
        message("%s: its interpreter or loader is missing", command);
    else
        message("%s: %s", command, strerror(error));
    return missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}
