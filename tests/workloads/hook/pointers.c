/* Gets each function's address in every way, compares them, and calls through each. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "work.h"

static int (*volatile table[])(int) = {work_other, work_known};

static void try(const char *name, int (*taken)(int), int index, void *library)
{
    int (*volatile ways[])(int) = {
        taken,
        table[index],
        relay_table[index],
        (int (*)(int))dlsym(RTLD_DEFAULT, name),
        (int (*)(int))dlsym(RTLD_NEXT, name),
        (int (*)(int))dlsym(library, name),
    };
    printf("%s: error=%d", name, dlerror() != NULL);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        printf(" %d,%d,%d", ways[i] == taken, work_is_known(ways[i]), ways[i](10));
    Dl_info info;
    if (dladdr((void *)ways[5], &info))
        printf(" in %s %d\n", strrchr(info.dli_fname, '/'), info.dli_saddr == (void *)ways[5]);
}

int main(void)
{
    void *library = dlopen("libwork.so", RTLD_LAZY);
    (void)dlsym(library, "work_absent");
    try("work_other", work_other, 0, library);
    try("work_known", work_known, 1, library);
    int (*volatile alias)(int) = work_alias;
    printf("alias: %d %d\n", alias == table[0], dlsym(library, "work_alias") == (void *)alias);
    printf("absent: %p", dlsym(RTLD_DEFAULT, "work_absent"));
    printf(" %s\n", dlerror());
    return 0;
}
