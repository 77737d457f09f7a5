#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    int sum = 0, lingering = 0;
    for (int round = 0; round < 100; round++) {
        const char *name = round % 2 ? "libtwo.so" : "libone.so";
        void *plugin = dlopen(name, round % 4 < 2 ? RTLD_LAZY : RTLD_NOW);
        if (!plugin)
            return 1;
        int (*run)(void) = dlsym(plugin, "plug_run");
        sum += run();
        dlclose(plugin);
        lingering += dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != NULL;
    }
    printf("sum %d, lingering %d\n", sum, lingering);
    return 0;
}
