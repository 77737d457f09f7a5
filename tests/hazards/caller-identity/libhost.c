/* Only this library has the plugin folder in its run path. */
#include <dlfcn.h>
#include <stdio.h>

const char *chain_name(void)
{
    return "host";
}

void host_report(void)
{
    void *plug = dlopen("libplug.so", RTLD_NOW | RTLD_LOCAL);
    printf("found through run path: %d\n", plug != NULL);
    printf("found through origin: %d\n", dlopen("$ORIGIN/plugins/libother.so", RTLD_NOW) != NULL);
    int (*sees)(void) = plug ? dlsym(plug, "plug_sees_itself") : NULL;
    printf("plugin sees its own scope: %d\n", sees ? sees() : -1);
    const char *(*next)(void) = dlsym(RTLD_NEXT, "chain_name");
    printf("next definition: %s\n", next ? next() : "none");
}
