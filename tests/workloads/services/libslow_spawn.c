/* A posix_spawn that is slow to return: it first calls the program's before_spawn_returns(). */
#include <dlfcn.h>
#include <spawn.h>

void before_spawn_returns(pid_t child);

int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const words[], char *const variables[])
{
    __typeof__(posix_spawn) *real = dlsym(RTLD_NEXT, "posix_spawn");
    int error = real(child, path, actions, attributes, words, variables);
    if (!error)
        before_spawn_returns(*child);
    return error;
}
