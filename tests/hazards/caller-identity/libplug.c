#include <dlfcn.h>
#include <stddef.h>

int plug_private;

/* Only a lookup made from this library has the locally loaded plugin in scope. */
int plug_sees_itself(void)
{
    return dlsym(RTLD_DEFAULT, "plug_private") != NULL;
}
