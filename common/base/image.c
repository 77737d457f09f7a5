#include "common/base/image.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/kernel.h"

#define DEFAULT_FOLDERS "/bin:/usr/bin"

enum {
    SCRIPT_LINE_BYTES = 256, /* the kernel's limits on #! lines */
    SCRIPT_DEPTH = 5,
    WINDOW_BYTES = 1024,    /* holds a usual program's headers, loader's name and build id */
    LOADER_BYTES = 1 << 20, /* more than glibc's loader has before its debugging information */
};

/* This module's own header, which the library's is like. The linker defines it. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

/* An open file, and the part of it that was read last. */
struct file {
    long fd; /* or -errno */
    bool borrowed;
    bool fits; /* as the memory says, and so it was not opened */
    int (*borrow)(const struct stat *file);
    struct stat status; /* of the latest program */
    uint64_t offset, size, read_bytes;
    char bytes[WINDOW_BYTES];
};

const char *image_phrase(enum image_kind kind)
{
    static const char phrases[IMAGE_KINDS][52] = {
        [IMAGE_STATIC] = "it is statically linked",
        [IMAGE_MISSING] = "it was not found beforehand",
        [IMAGE_UNREADABLE] = "it could not be read beforehand",
        [IMAGE_32_BIT] = "it is a 32-bit program",
        [IMAGE_FOREIGN] = "it is built for another processor",
        [IMAGE_OTHER_LIBC] = "it uses musl, another libc or a very old glibc",
        [IMAGE_OLD_GLIBC] = "it uses an older glibc than cprof needs",
    };
    return kind < IMAGE_KINDS && phrases[kind][0] ? phrases[kind] : NULL;
}

static long check_regular(int folder, const char *path, struct stat *status)
{
    long result = KERNEL(newfstatat, folder, path, status, 0);
    return result || S_ISREG(status->st_mode) ? result : -EACCES;
}

static int check_executable(int folder, const struct text *path)
{
    struct stat status;
    long result = path->cut ? -ENAMETOOLONG : check_regular(folder, path->bytes, &status);
    return (int)(result ?: KERNEL(faccessat, folder, path->bytes, X_OK));
}

size_t image_search_bytes(const char *command, const char *folders)
{
    size_t longest = 1;
    for (const char *folder = folders ?: DEFAULT_FOLDERS; *folder;) {
        size_t size = strcspn(folder, ":");
        longest = size > longest ? size : longest;
        folder += size + (folder[size] != '\0');
    }
    size_t bytes = longest + strlen(command) + sizeof "/";
    return bytes < PATH_MAX ? bytes : PATH_MAX;
}

int image_search(struct text *path, int working_folder, const char *command, const char *folders)
{
    if (strchr(command, '/') || !*command) {
        text_add(path, command);
        return check_executable(working_folder, path);
    }
    int error = -ENOENT;
    for (const char *folder = folders ?: DEFAULT_FOLDERS;; folder++) {
        size_t size = strcspn(folder, ":");
        path->size = path->cut = 0;
        text_append(path, size ? folder : ".", size ?: 1);
        text_add(path, "/");
        text_add(path, command);
        int result = check_executable(working_folder, path);
        if (!result)
            return 0;
        if (result == -EACCES && !KERNEL(faccessat, working_folder, path->bytes, F_OK))
            error = result;
        folder += size;
        if (!*folder)
            return error;
    }
}

static bool read_window(struct file *file, uint64_t offset)
{
    long size = KERNEL(pread64, file->fd, file->bytes, sizeof file->bytes, offset);
    file->offset = offset;
    file->size = size < 0 ? 0 : (uint64_t)size;
    file->read_bytes += file->size;
    return size >= 0;
}

static bool copy_out(struct file *file, void *to, uint64_t offset, size_t size)
{
    bool held =
        offset >= file->offset && size <= file->size && offset - file->offset <= file->size - size;
    if (!held && (!read_window(file, offset) || size > file->size))
        return false;
    memcpy(to, file->bytes + (offset - file->offset), size);
    return true;
}

static void close_file(struct file *file)
{
    if (file->fd >= 0 && !file->borrowed)
        KERNEL(close, file->fd);
    file->fd = -1;
}

/* Takes the place of the file that was open. */
static bool open_file(struct file *file, int folder, const char *path)
{
    close_file(file);
    file->borrowed = false;
    file->fd = KERNEL(openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return file->fd >= 0 && read_window(file, 0);
}

enum role { AS_PROGRAM = 1, AS_LOADER };

/* Where the memory would have a file, and as what. */
static uint64_t *place_in(struct image_memory *memory, const struct stat *file, enum role role,
                          uint64_t *stamp)
{
    const uint64_t parts[] = {file->st_dev,         file->st_ino,          file->st_size,
                              file->st_ctim.tv_sec, file->st_ctim.tv_nsec, file->st_mtim.tv_sec};
    *stamp = role;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        *stamp = (*stamp ^ *stamp >> 32 ^ parts[i]) * 0x9e3779b97f4a7c15U;
    size_t programs = sizeof memory->stamps / sizeof *stamp - 1;
    return &memory->stamps[role == AS_LOADER ? programs : (*stamp >> 32) % programs];
}

static bool recalls(struct image_memory *memory, const struct stat *file, enum role role)
{
    uint64_t stamp, *place = place_in(memory, file, role, &stamp);
    return __atomic_load_n(place, __ATOMIC_RELAXED) == stamp;
}

static void remember(struct image_memory *memory, const struct stat *file, enum role role)
{
    uint64_t stamp, *place = place_in(memory, file, role, &stamp);
    __atomic_store_n(place, stamp, __ATOMIC_RELAXED);
}

/* After a change of root, the loader's path may lead to another file. */
static bool knows_loader(const struct image_request *request)
{
    struct stat loader;
    return !check_regular(request->working_folder, request->memory->loader, &loader) &&
           recalls(request->memory, &loader, AS_LOADER);
}

static bool is_known_to_fit(const struct image_request *request, const struct stat *program)
{
    return request->memory && recalls(request->memory, program, AS_PROGRAM) &&
           knows_loader(request);
}

/* Merely opening a device or a FIFO has effects, which an exec of it does not. Given a request, it
 * also leaves a file alone that is known to fit. */
static bool open_program(struct file *file, int folder, const char *path,
                         const struct image_request *request)
{
    close_file(file);
    if ((file->fd = check_regular(folder, path, &file->status)))
        return false;
    file->fd = -1;
    if ((file->fits = request && is_known_to_fit(request, &file->status)))
        return false;
    file->fd = file->borrow ? file->borrow(&file->status) : -1;
    file->borrowed = true;
    return file->fd >= 0 ? read_window(file, 0) : open_file(file, folder, path);
}

static bool open_descriptor(struct file *file, int fd)
{
    file->fd = fd;
    file->borrowed = true;
    if (read_window(file, 0))
        return true;
    /* It may have been opened with O_PATH. */
    TEXT_LOCAL(path, 32);
    text_format(&path, "/proc/self/fd/%d", fd);
    return open_program(file, AT_FDCWD, path.bytes, NULL);
}

static bool find_segment(struct file *file, const ElfW(Ehdr) * header, uint32_t type,
                         ElfW(Phdr) * segment)
{
    for (unsigned i = 0; i < header->e_phnum; i++) {
        if (!copy_out(file, segment, header->e_phoff + i * sizeof *segment, sizeof *segment))
            return false;
        if (segment->p_type == type)
            return true;
    }
    return false;
}

/* The value of an entry in the dynamic section, or 0. */
static uint64_t dynamic_value(struct file *file, const ElfW(Ehdr) * header, int64_t tag)
{
    ElfW(Phdr) segment;
    ElfW(Dyn) entry;
    if (!find_segment(file, header, PT_DYNAMIC, &segment))
        return 0;
    for (uint64_t at = segment.p_offset; copy_out(file, &entry, at, sizeof entry) && entry.d_tag;
         at += sizeof entry)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

/* The two digits that follow `prefix` at the start of `bytes`, or 0. */
static int minor_after(const char *bytes, const char *prefix)
{
    if (*bytes != *prefix || strncmp(bytes, prefix, strlen(prefix)) != 0)
        return 0;
    const char *digits = bytes + strlen(prefix);
    bool has_two = digits[0] >= '0' && digits[0] <= '9' && digits[1] >= '0' && digits[1] <= '9';
    return has_two ? (digits[0] - '0') * 10 + digits[1] - '0' : 0;
}

/* The N of the glibc 2.N that a loader would print for --version, as all have since 2.33; or 0. */
static int offered_minor(const struct file *loader)
{
    static const char prefix[] = "release version 2.";
    struct stat status;
    if (KERNEL(fstat, loader->fd, &status))
        return 0;
    size_t size = status.st_size < LOADER_BYTES ? (size_t)status.st_size : LOADER_BYTES;
    long address = KERNEL(mmap, NULL, size, PROT_READ, MAP_PRIVATE, loader->fd, 0);
    if (kernel_failed(address))
        return 0;
    int minor = 0;
    for (size_t at = 0; !minor && at + sizeof prefix < size; at++)
        minor = minor_after((const char *)address + at, prefix);
    KERNEL(munmap, address, size);
    return minor;
}

/* The N of the newest GLIBC_2.N that the library refers to, or 0. Its tables lie in its first
 * segment, where an address is an offset. */
static int needed_minor(struct file *library)
{
    ElfW(Ehdr) header;
    ElfW(Verneed) need = {.vn_next = 1};
    ElfW(Vernaux) version;
    char name[sizeof "GLIBC_2.NN"];
    int newest = 0;
    if (!copy_out(library, &header, 0, sizeof header))
        return 0;
    uint64_t strings = dynamic_value(library, &header, DT_STRTAB);
    for (uint64_t at = dynamic_value(library, &header, DT_VERNEED);
         at && need.vn_next && copy_out(library, &need, at, sizeof need); at += need.vn_next) {
        for (uint64_t i = 0, aux = at + need.vn_aux; i < need.vn_cnt;
             i++, aux += version.vna_next) {
            if (!copy_out(library, &version, aux, sizeof version) ||
                !copy_out(library, name, strings + version.vna_name, sizeof name))
                return 0;
            int minor = minor_after(name, "GLIBC_2.");
            newest = minor > newest ? minor : newest;
        }
    }
    return newest;
}

/* Nearly always a loader is the one that loaded us, and starts with the same build id. */
static bool is_our_loader(const struct file *file)
{
    const void *ours = (const void *)getauxval(AT_BASE);
    return ours && !file->offset && file->size == WINDOW_BYTES &&
           !memcmp(file->bytes, ours, WINDOW_BYTES);
}

static bool remember_if_ours(struct image_memory *memory, const struct file *loader)
{
    struct stat status;
    if (!is_our_loader(loader) || KERNEL(fstat, loader->fd, &status))
        return false;
    remember(memory, &status, AS_LOADER);
    return true;
}

static enum image_kind judge_loader(struct file *file, const char *library)
{
    if (is_our_loader(file))
        return IMAGE_FITS;
    int offered = offered_minor(file);
    if (!offered)
        return IMAGE_OTHER_LIBC;
    int needed = open_file(file, AT_FDCWD, library) ? needed_minor(file) : 0;
    return offered >= (needed ?: __GLIBC_MINOR__) ? IMAGE_FITS : IMAGE_OLD_GLIBC;
}

/* A file that names no loader is a static program, or is a loader itself. */
static bool is_static(struct file *file, const ElfW(Ehdr) * header)
{
    return header->e_type != ET_DYN || dynamic_value(file, header, DT_FLAGS_1) & DF_1_PIE;
}

/* For the open program, which names that loader. */
static enum image_kind judge_by_loader(struct file *file, const char *loader,
                                       const struct image_request *request)
{
    struct image_memory *memory = request->memory;
    bool names_ours = memory && !strcmp(loader, memory->loader);
    if (!names_ours || !knows_loader(request)) {
        if (!open_file(file, request->working_folder, loader))
            return IMAGE_UNREADABLE;
        if (!names_ours || !remember_if_ours(memory, file))
            return judge_loader(file, request->library);
    }
    if (file->status.st_mode)
        remember(memory, &file->status, AS_PROGRAM);
    return IMAGE_FITS;
}

static enum image_kind judge_elf(struct file *file, const struct image_request *request)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (!copy_out(file, &header, 0, sizeof header))
        return IMAGE_UNREADABLE;
    if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS])
        return IMAGE_32_BIT;
    if (header.e_machine != __ehdr_start.e_machine)
        return IMAGE_FOREIGN;
    if (!find_segment(file, &header, PT_INTERP, &segment))
        return is_static(file, &header) ? IMAGE_STATIC : judge_loader(file, request->library);
    if (!segment.p_filesz || segment.p_filesz > WINDOW_BYTES)
        return IMAGE_UNREADABLE;
    char loader[segment.p_filesz];
    if (!copy_out(file, loader, segment.p_offset, sizeof loader) || loader[sizeof loader - 1])
        return IMAGE_UNREADABLE;
    return judge_by_loader(file, loader, request);
}

/* The program that runs the file in the window. execvp() and shells give one that has no #! line to
 * /bin/sh. The result lies in the window. */
static const char *interpreter_of(struct file *file)
{
    if (file->size < 2 || memcmp(file->bytes, "#!", 2) != 0)
        return "/bin/sh";
    file->bytes[file->size < SCRIPT_LINE_BYTES ? file->size : SCRIPT_LINE_BYTES] = '\0';
    char *name = file->bytes + 2;
    while (*name == ' ' || *name == '\t')
        name++;
    name[strcspn(name, " \t\n")] = '\0';
    return *name ? name : "/bin/sh";
}

static enum image_kind judge(struct file *file, const struct image_request *request)
{
    if (*request->path ? !open_program(file, request->folder, request->path, request)
                       : !open_descriptor(file, request->folder))
        return IMAGE_UNREADABLE;
    for (int depth = 0; file->size < SELFMAG || memcmp(file->bytes, ELFMAG, SELFMAG) != 0;
         depth++) {
        const char *interpreter = interpreter_of(file);
        if (request->image) {
            request->image->size = 0;
            text_add(request->image, interpreter);
        }
        if (depth == SCRIPT_DEPTH ||
            !open_program(file, request->working_folder, interpreter, request))
            return IMAGE_UNREADABLE;
    }
    return judge_elf(file, request);
}

enum image_kind image_examine(const struct image_request *request)
{
    struct file file;
    file.fd = -1;
    file.fits = false;
    file.read_bytes = 0;
    file.status.st_mode = 0;
    file.borrow = request->borrow;
    enum image_kind kind = judge(&file, request);
    if (kind == IMAGE_UNREADABLE && file.fd == -ENOENT)
        kind = IMAGE_MISSING;
    close_file(&file);
    if (request->read_bytes)
        *request->read_bytes += file.read_bytes;
    return file.fits ? IMAGE_FITS : kind;
}

void image_learn_loader(struct image_memory *memory, uint64_t *read_bytes)
{
    struct file file = {.fd = -1};
    if (open_program(&file, AT_FDCWD, memory->loader, NULL))
        remember_if_ours(memory, &file);
    close_file(&file);
    if (read_bytes)
        *read_bytes += file.read_bytes;
}
