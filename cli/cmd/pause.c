/* cprof pause and cprof resume: flip the words in the profile that every probe reads. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cmd/command.h"
#include "cli/model/annex/view.h"
#include "cli/model/heap_pool.h"
#include "cli/model/model.h"
#include "cli/model/profile_file.h"
#include "cli/term/message.h"
#include "common/format/identity.h"
#include "common/format/pause.h"
#include "common/store/staging.h"

#define ABOUT_TARGET                                                                               \
    "It applies to every process that writes to the profile, and to those that start\n"            \
    "later. A PID stands for that process's profile; the default is the newest profile.\n"

static const struct command_syntax pause_syntax = {
    .usage = "[PROFILE|PID]",
    .about = "Stop recording in a running program, without sending it a signal.\n\n" ABOUT_TARGET,
};

static const struct command_syntax resume_syntax = {
    .usage = "[PROFILE|PID]",
    .about = "Start recording in a program that is paused.\n\n" ABOUT_TARGET,
};

/* Returns a descriptor, or -1 with errno 0 for a file that is no profile of this format. */
static int open_profile(const char *path, int access)
{
    struct stat status;
    struct profile_header header;
    errno = 0;
    bool is_file = !stat(path, &status) && S_ISREG(status.st_mode);
    int fd = is_file ? profile_file_open_counts(path, access) : -1;
    if (fd < 0 || (read(fd, &header, sizeof header) == sizeof header &&
                   !memcmp(header.magic, PROFILE_MAGIC, sizeof header.magic) &&
                   header.version == PROFILE_VERSION))
        return fd;
    close(fd);
    return -1;
}

/* The profile that a line of /proc/PID/maps may stand for, or NULL. */
static const char *path_in(char *line)
{
    static const char annex[] = "/memfd:" ANNEX_NAME_PREFIX;
    line[strcspn(line, "\n")] = '\0';
    char *path = strstr(line, " rw-s 00000000 ") ? strchr(line, '/') : NULL;
    if (!path || strncmp(path, annex, strlen(annex)) != 0 || !strchr(path, ' '))
        return path;
    *strrchr(path, ' ') = '\0'; /* before "(deleted)" */
    return path + strlen(annex);
}

/* The profile among a process's shared mappings, to be freed; NULL after printing an error. */
static char *profile_of(const char *pid)
{
    char maps_path[64], *line = NULL, *found = NULL;
    snprintf(maps_path, sizeof maps_path, "/proc/%s/maps", pid);
    FILE *maps = fopen(maps_path, "re");
    if (!maps) {
        message("process %s: %s", pid, strerror(errno == ENOENT ? ESRCH : errno));
        return NULL;
    }
    for (size_t room = 0; !found && getline(&line, &room, maps) > 0;) {
        const char *path = path_in(line);
        int fd = path ? open_profile(path, O_RDONLY) : -1;
        if (fd >= 0) {
            found = strdup(path);
            close(fd);
        }
    }
    free(line);
    fclose(maps);
    if (!found)
        message("process %s is not traced, or its profile has no file", pid);
    return found;
}

static char *find_profile(const char *operand)
{
    if (!operand)
        return model_newest();
    bool is_number = *operand && !operand[strspn(operand, "0123456789")];
    int fd = is_number ? open_profile(operand, O_RDONLY) : -1;
    if (is_number && fd < 0)
        return profile_of(operand);
    if (fd >= 0)
        close(fd);
    return strdup(operand);
}

static void set_paused(struct profile_header *header, size_t bytes, bool paused)
{
    uint64_t now_ns = identity_now_ns(header);
    /* First, so that a process that the walk misses starts in the new state. */
    __atomic_store_n(&header->paused, paused, __ATOMIC_SEQ_CST);
    /* Pairs with store_push(). */
    profile_ref ref = __atomic_load_n(&header->processes, __ATOMIC_SEQ_CST);
    uint64_t used = __atomic_load_n(&header->used_bytes, __ATOMIC_RELAXED);
    used = used < bytes ? used : bytes;
    for (size_t left = used / sizeof(struct profile_process); left; left--) {
        size_t offset = (size_t)ref * PROFILE_REF_UNIT;
        if (offset < sizeof *header || offset + sizeof(struct profile_process) > used)
            break;
        struct profile_process *process = (void *)((char *)header + offset);
        pause_set(process, paused, process->state == PROCESS_RUNNING ? now_ns : 0);
        ref = process->next;
    }
}

static const char *switch_annexes(const void *mapping, size_t bytes, bool paused);

/* These three return the cause of a failure, or NULL. */
static const char *switch_counts(int fd, bool paused, bool with_annexes)
{
    size_t bytes = (size_t)lseek(fd, 0, SEEK_END);
    void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return strerror(errno);
    madvise(mapping, bytes, MADV_RANDOM);
    set_paused(mapping, bytes, paused);
    const char *cause = with_annexes ? switch_annexes(mapping, bytes, paused) : NULL;
    munmap(mapping, bytes);
    return cause;
}

static const char *switch_annexes(const void *mapping, size_t bytes, bool paused)
{
    const char *cause = NULL;
    struct pool pool = heap_pool();
    struct reader reader = {mapping, bytes, .pool = &pool};
    profile_ref entries[MOST_ANNEXES];
    size_t count = reader_open(&reader) == READER_READY ? annex_find_all(&reader, entries) : 0;
    for (size_t i = 0; i < count; i++) {
        const struct profile_annex *entry = READER_AT(&reader, struct profile_annex, entries[i]);
        int fd = entry ? annex_open_memory(entry, O_RDWR) : -1;
        if (fd < 0 && entry && entry->is_behind)
            cause = "another user's processes were not reached: they run in another container, or "
                    "their keeper was killed";
        if (fd < 0)
            continue;
        struct profile_header header;
        if (store_read_header(fd, &header) && header.run_id == reader.header->run_id)
            switch_counts(fd, paused, false);
        close(fd);
    }
    heap_pool_free(&pool);
    return cause;
}

static const char *switch_file(int fd, const char *path, bool paused)
{
    if (!model_is_live(path))
        return "its program has ended";
    struct profile_header header;
    if (!store_read_header(fd, &header))
        return strerror(errno);
    if (header.is_behind)
        return "its program runs on another machine or in another container";
    return switch_counts(fd, paused, true);
}

static int switch_recording(const struct command_syntax *syntax, int argc, char **argv, bool paused)
{
    command_next_option(syntax, argc, argv);
    if (argc - optind > 1) {
        message("'cprof %s' takes one profile or pid", argv[0]);
        return EXIT_USAGE;
    }
    char *path = find_profile(argv[optind]);
    if (!path)
        return EXIT_FAILURE;
    int fd = open_profile(path, O_RDWR);
    const char *cause = errno ? strerror(errno) : "not a profile of this release of cprof";
    if (fd >= 0) {
        cause = switch_file(fd, path, paused);
        close(fd);
    }
    if (cause)
        message("%s: %s", path, cause);
    else if (optind == argc)
        message("%s: %s", path, paused ? "paused" : "recording");
    free(path);
    return cause ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_pause(int argc, char **argv)
{
    return switch_recording(&pause_syntax, argc, argv, true);
}

int cmd_resume(int argc, char **argv)
{
    return switch_recording(&resume_syntax, argc, argv, false);
}
