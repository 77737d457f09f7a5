#include "preload/wrap/names/descriptor_lookup.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "common/base/sandbox.h"
#include "common/base/text.h"
#include "preload/budget/budget.h"
#include "preload/profile/clock.h"
#include "preload/profile/mapping.h"
#include "preload/sys/hash.h"
#include "preload/wrap/names/name.h"
#include "preload/wrap/names/sockets.h"

#define LINK_FORMAT "/proc/thread-self/fd/%d"

/* Returns the size of the string that it puts in `path`, or 0 if there is no answer. */
static size_t read_link(int descriptor, char path[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    TEXT_LOCAL(link, 40);
    text_format(&link, LINK_FORMAT, descriptor);
    long size = KERNEL(readlinkat, AT_FDCWD, link.bytes, path, PATH_MAX);
    if (size <= 0 || size >= PATH_MAX)
        return 0;
    long kept = size - (long)strlen(deleted);
    if (kept > 0 && !memcmp(path + kept, deleted, strlen(deleted)))
        size = kept;
    if (!strncmp(path, "pipe:[", 6))
        size = 4;
    path[size] = '\0';
    return (size_t)size;
}

file_name descriptor_lookup(int descriptor, const struct stat *status, bool earned)
{
    static dev_t pipe_device;
    if (S_ISSOCK(status->st_mode))
        return sockets_name(descriptor, earned);
    /* Other kinds need their names to tell waiting from work. */
    if (budget_spares_names && !earned && S_ISREG(status->st_mode))
        return name_folded((uint32_t)hash_word(status->st_dev, status->st_ino));
    /* All unnamed pipes are on one device, so procfs is asked about the first alone. */
    bool is_pipe = S_ISFIFO(status->st_mode) && status->st_dev == pipe_device;
    char path[PATH_MAX];
    size_t size = is_pipe ? 0 : read_link(descriptor, path);
    if (S_ISFIFO(status->st_mode) && (!size || path[0] != '/')) {
        pipe_device = status->st_dev;
        return name_of_text("pipe", 4, true);
    }
    if (size)
        return name_of_text(path, size, earned);
    TEXT_LOCAL(number, 16);
    text_format(&number, "fd:%d", descriptor);
    return name_of_text(number.bytes, number.size, earned);
}

bool descriptor_lookup_fits(int descriptor, const struct stat *status, file_name name)
{
    struct mapped_text text = name_text(name);
    if (!text.size || name_has_prefix(name, "fd:"))
        return true;
    bool is_absolute = text.bytes[0] == '/';
    bool has_scheme = !is_absolute && memchr(text.bytes, ':', text.size);
    if (S_ISSOCK(status->st_mode))
        return has_scheme && !name_has_prefix(name, "anon_inode:");
    char path[PATH_MAX];
    size_t size = read_link(descriptor, path);
    if (!size || (size == text.size && !memcmp(path, text.bytes, size)))
        return true;
    if (path[0] != '/' || has_scheme || name_has_prefix(name, "pipe"))
        return false;
    /* The kernel's path has links followed. A file that has gone from ours tells nothing. */
    struct stat named;
    return !is_absolute || KERNEL(newfstatat, AT_FDCWD, text.bytes, &named, 0) ||
           (named.st_ino == status->st_ino && named.st_dev == status->st_dev);
}

static bool passes_link_made_after(struct mapped_text path, uint64_t since_ns)
{
    char part[PATH_MAX];
    for (size_t size = 1; size <= path.size && size < sizeof part; size++) {
        struct stat status;
        part[size - 1] = path.bytes[size - 1];
        part[size] = '\0';
        if ((size == path.size || path.bytes[size] == '/') &&
            !KERNEL(newfstatat, AT_FDCWD, part, &status, AT_SYMLINK_NOFOLLOW) &&
            S_ISLNK(status.st_mode) && nanoseconds_of(status.st_ctim) > since_ns)
            return true;
    }
    return false;
}

/* The latest that the date can have been at `ticks`, or 0. A file's dates lag behind the clock, so
 * one that is later still is surely later. */
static uint64_t latest_date_ns(uint64_t ticks)
{
    enum { RATE_ERROR = 256 };
    uint64_t now_ticks = clock_now();
    if (!ticks || now_ticks < ticks)
        return 0;
    clock_refine(now_ticks);
    uint64_t age_ns = clock_to_ns(now_ticks - ticks);
    return nanoseconds_from_kernel(CLOCK_REALTIME) - age_ns + age_ns / RATE_ERROR;
}

bool descriptor_lookup_was_left_behind(int descriptor, const struct stat *status, file_name name,
                                       uint64_t since_ticks)
{
    struct mapped_text path = name_text(name);
    struct stat named;
    if (KERNEL(newfstatat, AT_FDCWD, path.bytes, &named, 0) ||
        (named.st_mode ^ status->st_mode) & S_IFMT)
        return false;
    bool is_beside = named.st_dev == status->st_dev;
    /* There, a path leads to another file in each process. */
    if (name_has_prefix(name, "/proc/self/") || name_has_prefix(name, "/proc/thread-self/"))
        return is_beside;
    TEXT_LOCAL(link, 40);
    text_format(&link, LINK_FORMAT, descriptor);
    uint64_t since_ns = latest_date_ns(since_ticks);
    return since_ns && sandbox_birth_ns(link.bytes) <= since_ns &&
           ((is_beside && sandbox_birth_ns(path.bytes) > since_ns) ||
            passes_link_made_after(path, since_ns));
}
