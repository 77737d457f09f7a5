/* usage: late_provider PLUGIN PROVIDER
 * The plugin's function is defined only by a library that is loaded after it. Once the plugin has
 * bound to that library, the loader must keep it, dlclose or not. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    (void)argc;
    int (*step)(int) = (int (*)(int))dlsym(dlopen(argv[1], RTLD_LAZY), "late_step");
    void *provider = dlopen(argv[2], RTLD_LAZY | RTLD_GLOBAL);
    int value = step(1);
    dlclose(provider);
    printf("%d\n", step(value));
    return 0;
}
