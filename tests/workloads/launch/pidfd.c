/* Runs each argument in turn with pidfd_spawn. With none, says whether that function exists. */
#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 39)
__attribute__((weak)) __typeof__(posix_spawn) pidfd_spawn;
#endif

int main(int argc, char **argv)
{
    __typeof__(posix_spawn) *volatile linked = pidfd_spawn;
    if (argc == 1)
        printf("%d %d\n", !!linked, !!dlsym(RTLD_DEFAULT, "pidfd_spawn"));
    for (int i = 1; i < argc; i++) {
        int pidfd, status;
        if (linked(&pidfd, argv[i], NULL, NULL, (char *[]){argv[i], NULL}, environ) ||
            wait(&status) < 0 || status)
            return 1;
    }
    return 0;
}
