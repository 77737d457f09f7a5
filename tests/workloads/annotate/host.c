/* Loads each library in turn, calls its tour(), and unloads it. It has no annotations itself. */
#include <dlfcn.h>

#include "tests/workloads/annotate/cases.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        CHECK(library);
        CHECK(((int (*)(void))dlsym(library, "tour"))() == 0);
        dlclose(library);
    }
    return 0;
}
