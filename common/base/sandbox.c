#include "common/base/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"

static bool is_filtered(void)
{
    long mode = KERNEL(prctl, PR_GET_SECCOMP);
    return mode && mode != -EINVAL;
}

const char *sandbox_host_name(struct utsname *system)
{
    if (!is_filtered())
        return KERNEL(uname, system) ? "" : system->nodename;
    long fd = KERNEL(openat, AT_FDCWD, "/proc/sys/kernel/hostname", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return "";
    long size = KERNEL(read, fd, system->nodename, sizeof system->nodename);
    KERNEL(close, fd);
    /* It ends in a newline. */
    system->nodename[size > 0 ? size - 1 : 0] = '\0';
    return system->nodename;
}

void sandbox_own_file(long fd)
{
    struct stat status;
    if (!KERNEL(fstat, fd, &status) && (status.st_mode & 0777) != 0600)
        KERNEL(fchmod, fd, 0600);
}

long sandbox_rename_to_vacant(long folder, const char *from, const char *to)
{
    long result =
        is_filtered() ? -EINVAL : KERNEL(renameat2, folder, from, folder, to, RENAME_NOREPLACE);
    if (result != -EINVAL)
        return result;
    /* NFS has no such rename either, so the name is reserved first. */
    long fd = KERNEL(openat, folder, to, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fd;
    KERNEL(close, fd);
    return KERNEL(renameat, folder, from, folder, to);
}

uint64_t sandbox_birth_ns(const char *path)
{
    struct statx status;
    if (is_filtered() || KERNEL(statx, AT_FDCWD, path, 0, STATX_BTIME, &status) ||
        !(status.stx_mask & STATX_BTIME))
        return 0;
    return nanoseconds_of((struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec});
}
