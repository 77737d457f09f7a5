/* Leaves a dlerror pending from before cprof's constructor, and prints it at the end. */
#include <dlfcn.h>
#include <stdio.h>

__attribute__((constructor)) static void fail(void)
{
    dlsym(RTLD_DEFAULT, "no_such_function");
}

__attribute__((destructor)) static void tell(void)
{
    const char *error = dlerror();
    puts(error ? error : "nothing is pending");
}
