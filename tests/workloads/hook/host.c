/* usage: host MODE ROUNDS PLUGIN...   Loads each plugin, runs it and unloads it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *load(const char *mode, const char *path)
{
    if (!strcmp(mode, "namespace"))
        return dlmopen(LM_ID_NEWLM, path, RTLD_LAZY);
    return dlopen(path, (strstr(mode, "now") ? RTLD_NOW : RTLD_LAZY) |
                            (strstr(mode, "deep") ? RTLD_DEEPBIND : 0));
}

int main(int argc, char **argv)
{
    int sum = 0;
    for (int round = atoi(argv[2]); round; round--)
        for (int i = 3; i < argc; i++) {
            void *plugin = load(argv[1], argv[i]);
            if (!plugin)
                return puts(dlerror());
            if (!strcmp(argv[1], "only-load"))
                continue;
            sum += ((int (*)(void))dlsym(plugin, "plugin_run"))();
            dlclose(plugin);
        }
    printf("%d\n", sum);
    return 0;
}
