/* Stands in for the parts of the library that the unwinder and calls.S name, but do not use here.
 */
#include <stdlib.h>

#include "preload/arch/arch.h"
#include "preload/sys/mapped_list.h"

char stub_pool[STUB_COUNT][STUB_BYTES];
struct stub_site stub_sites[STUB_COUNT];

void mapped_list_add(uintptr_t start, size_t bytes)
{
    (void)start, (void)bytes;
}

void wrap_vfork_begin(void)
{
    abort();
}

void wrap_vfork_end(void)
{
    abort();
}
