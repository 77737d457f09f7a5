#include "preload/sys/apart.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/sys/attachment.h"

/* Some mappings outlast their attachment. */
static LASTING uintptr_t taken;

/* ThreadSanitizer and MemorySanitizer end a process that has a mapping outside the ranges that they
 * expect. On aarch64, the range for libraries can be as narrow as 4 GB. */
static bool addresses_are_prescribed(void)
{
    extern __attribute__((weak)) char thread_sanitizer __asm__("__tsan_init");
    extern __attribute__((weak)) char memory_sanitizer __asm__("__msan_init");
    return &thread_sanitizer || &memory_sanitizer;
}

/* Only a suggestion to the kernel; 0 where there is no such place. */
static uintptr_t place_below(uintptr_t distance)
{
    const uintptr_t huge_page = 2 << 20;
    uintptr_t top = (uintptr_t)&taken & -huge_page;
    return distance < top / 2 && !addresses_are_prescribed() ? top - distance : 0;
}

static uintptr_t place_apart(size_t size)
{
    const uintptr_t distance = (uintptr_t)64 << 30, step = 64 << 10;
    return place_below(distance +
                       __atomic_add_fetch(&taken, (size + step - 1) & -step, __ATOMIC_RELAXED));
}

/* On x86-64, a ThreadSanitizer that is linked in and exports nothing still admits 512 GB. */
uintptr_t apart_profile_place(void)
{
    return place_below((uintptr_t)384 << 30);
}

void *apart_map(size_t size)
{
    long address = KERNEL(mmap, place_apart(size), size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return kernel_failed(address) ? NULL : (void *)address;
}
