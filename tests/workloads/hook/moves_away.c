/* Loads the library in its argument, leaves the folder, and only then calls into it. */
#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    void (*work_sleep)(void) = dlsym(dlopen(argv[argc - 1], RTLD_LAZY), "work_sleep");
    if (!work_sleep || chdir("/"))
        return 1;
    work_sleep();
}
