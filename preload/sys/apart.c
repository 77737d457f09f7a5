#include "preload/sys/apart.h"

#include <stdint.h>
#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/sys/attachment.h"

/* Some mappings outlast their attachment. */
static LASTING uintptr_t taken;

/* Only a suggestion to the kernel; 0 where the library itself lies too low. */
static uintptr_t place_apart(size_t size)
{
    const uintptr_t distance = (uintptr_t)64 << 30, step = 64 << 10;
    uintptr_t top = (uintptr_t)&taken & -step;
    uintptr_t below =
        distance + __atomic_add_fetch(&taken, (size + step - 1) & -step, __ATOMIC_RELAXED);
    return below < top / 2 ? top - below : 0;
}

void *apart_map(size_t size)
{
    long address = KERNEL(mmap, place_apart(size), size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return kernel_failed(address) ? NULL : (void *)address;
}
