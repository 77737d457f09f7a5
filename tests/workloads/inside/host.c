/* host PLUGIN LOADS: each time loads it, has it take 10 steps, and unloads it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int i = argc > 2 ? atoi(argv[2]) : 0; i; i--) {
        void *plugin = dlopen(argv[1], RTLD_NOW);
        printf("%d\n", ((int (*)(int))dlsym(plugin, "plugin_run"))(10));
        dlclose(plugin);
    }
}
