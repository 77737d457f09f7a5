/* Checks cprof's look-up of the next definition against the loader's, for the whole catalog. */
#include <dlfcn.h>
#include <stdio.h>

#include "preload/wrap/call/next.h"

void *op_definitions[CATALOG_COUNT];

int main(void)
{
    int agreed = 0;
    for (int id = 0; id < CATALOG_COUNT; id++) {
        const char *name = next_name(id);
        void *theirs = dlsym(RTLD_NEXT, name), *ours = next_resolve(id);
        /* dlsym does not find what glibc keeps only for old programs, and pidfd_spawn is new. */
        if (theirs ? theirs != ours
                   : name[0] != '_' && (ours || catalog_rows[id].effect != DOES_SPAWN))
            printf("%s differs\n", name);
        agreed += theirs == ours;
    }
#define OLD(name, version)                                                                         \
    if (elf_find_next(#name, version) != dlvsym(RTLD_NEXT, #name, version))                        \
        printf(#name "@" version " differs\n");
#define SAME OLD
#if __has_include("old_versions.def")
#include "old_versions.def"
#endif
    if (elf_find_next("strlen", NULL) != dlsym(RTLD_NEXT, "strlen"))
        printf("an IFUNC differs\n");
    printf("%d\n", agreed);
    return 0;
}
