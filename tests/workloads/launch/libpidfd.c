/* Stands in for the pidfd_spawn of glibc 2.39, by means that cprof does not see. */
#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

int pidfd_spawn(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const *words, char *const *environment)
{
    __typeof__(posix_spawn) *spawn = dlsym(RTLD_NEXT, "posix_spawn");
    pid_t child;
    int error = spawn(&child, path, actions, attributes, words, environment);
    if (error)
        return error;
    *pidfd = (int)syscall(SYS_pidfd_open, child, 0);
    return *pidfd < 0 ? errno : 0;
}
