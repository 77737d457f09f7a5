/* The library's own code never enters the program's allocator, which may be locked or broken when a
 * signal handler exits. The linker sends any such call here (--wrap=malloc). The one caller is
 * libiberty's Rust demangler, which then gives up on a name that is not ASCII. */
#include <stddef.h>

void *refuse_allocation(size_t size) __asm__("__wrap_malloc");

void *refuse_allocation(size_t size)
{
    (void)size;
    return NULL;
}
