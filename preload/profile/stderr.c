#include "preload/profile/stderr.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "preload/profile/mapping.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/arena.h"

static int stderr_copy = -1;
static char *stderr_path;

static bool is_stderr(int descriptor)
{
    struct stat status = {0};
    return descriptor >= 0 && !KERNEL(fstat, descriptor, &status) &&
           status.st_dev == run_outlets.stderr_device && status.st_ino == run_outlets.stderr_inode;
}

int stderr_find(void)
{
    if (!mapping_store.header || is_stderr(2))
        return 2;
    if (is_stderr(stderr_copy))
        return stderr_copy;
    /* After 2>&1, what is written at any offset but stdout's would be overwritten. */
    return is_stderr(1) ? 1 : -1;
}

void stderr_keep(void)
{
    if (stderr_copy >= 0 || !is_stderr(2))
        return;
    /* High enough to stay out of the numbers that the program may still open. */
    stderr_copy = (int)KERNEL(fcntl, 2, F_DUPFD_CLOEXEC, 200);
    if (stderr_copy < 0)
        stderr_copy = (int)KERNEL(fcntl, 2, F_DUPFD_CLOEXEC, 3);
}

void stderr_remember(void)
{
    if (!stderr_path && is_stderr(2) && (stderr_path = arena_claim(PATH_MAX)))
        KERNEL(readlinkat, AT_FDCWD, "/proc/self/fd/2", stderr_path, PATH_MAX - 1);
}

void stderr_reopen(void)
{
    if (!stderr_path || stderr_path[0] != '/' || stderr_find() >= 0)
        return;
    stderr_copy = (int)KERNEL(openat, AT_FDCWD, stderr_path,
                              O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}
