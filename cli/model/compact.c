#include "cli/model/compact.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/store/room.h"
#include "common/store/staging.h"

static bool maps_file(const char *maps_path, const char *inode, const char *name)
{
    FILE *maps = fopen(maps_path, "re");
    if (!maps)
        return false;
    char *line = NULL;
    bool found = false;
    for (size_t room = 0; !found && getline(&line, &room, maps) > 0;)
        found = strstr(line, " rw-s ") && strstr(line, inode) && strstr(line, name);
    free(line);
    fclose(maps);
    return found;
}

/* The folders and the device that the kernel shows may be those of an overlay's upper layer. A file
 * that was made there has one inode number in both. */
static bool is_mapped_anywhere(const char *path, uint64_t inode_number)
{
    char name[NAME_MAX + 3], inode[24];
    snprintf(inode, sizeof inode, " %" PRIu64 " ", inode_number);
    snprintf(name, sizeof name, "%s\n", strrchr(path, '/'));
    glob_t processes = {0};
    bool mapped = false;
    glob("/proc/[0-9]*/maps", GLOB_NOSORT, NULL, &processes);
    for (size_t i = processes.gl_pathc; i-- && !mapped;)
        mapped = maps_file(processes.gl_pathv[i], inode, name);
    globfree(&processes);
    return mapped;
}

bool compact_has_unlisted_writer(const struct profile_header *header, const char *path)
{
    if (header->placement != PLACED_IN_LAYER)
        return false;
    char real[PATH_MAX];
    struct stat status;
    return !realpath(path, real) || stat(real, &status) || is_mapped_anywhere(real, status.st_ino);
}

static bool copy_start(int to, int from, const struct stat *status, uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) || size > limit.rlim_cur)
        return false;
    for (off_t done = 0; (uint64_t)done < size;)
        if (sendfile(to, from, &done, size - (uint64_t)done) <= 0)
            return false;
    return !fchown(to, status->st_uid, status->st_gid) && !fchmod(to, status->st_mode & 0777) &&
           !futimens(to, (struct timespec[]){status->st_atim, status->st_mtim});
}

static bool is_at(const char *path, const struct stat *file)
{
    struct stat status;
    return !lstat(path, &status) && status.st_ino == file->st_ino && status.st_dev == file->st_dev;
}

/* Leaves the name `draft` to be removed. A plain rename over a file would make ext4 write the
 * copy out first. */
static void replace(const char *path, const struct stat *file, const char *draft)
{
    if (is_at(path, file) && renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE) &&
        errno == EINVAL)
        rename(draft, path);
}

static void replace_by_copy(int fd, const struct stat *status, const char *path, uint64_t size)
{
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%.*s/.cprof-draft-XXXXXX", (int)(strrchr(path, '/') - path),
             path);
    int copy = mkostemp(draft, O_CLOEXEC);
    if (copy < 0)
        return;
    bool copied = copy_start(copy, fd, status, size);
    if (!close(copy) && copied)
        replace(path, status, draft);
    unlink(draft);
}

void compact_profile(int fd, const char *path)
{
    struct profile_header header;
    struct stat status;
    if (!store_read_header(fd, &header) || fstat(fd, &status) || status.st_nlink != 1 ||
        header.used_bytes >= (uint64_t)status.st_size ||
        (uint64_t)status.st_size < header.capacity_bytes ||
        header.used_bytes > store_room_share(store_room_of(fd), 0))
        return;
    char *real = realpath(path, NULL);
    if (real && !compact_has_unlisted_writer(&header, real))
        replace_by_copy(fd, &status, real, header.used_bytes);
    free(real);
}
