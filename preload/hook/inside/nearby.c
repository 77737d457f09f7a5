#include "preload/hook/inside/nearby.h"

#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/arch/arch.h"
#include "preload/arch/moved.h"

/* The lowest addresses stay unmapped, so that what goes through a null pointer still faults. */
enum { LOWEST_ADDRESS = 1 << 20, MOST_TRIES = 256 };

struct search {
    uintptr_t lowest, highest; /* for the start */
    size_t bytes;
};

/* A mere hint replaces nothing, and the kernel keeps it clear of a stack's guard. */
static void *try_at(const struct search *search, uintptr_t hint)
{
    long start = KERNEL(mmap, hint & -(uintptr_t)ARCH_LARGEST_PAGE, search->bytes,
                        PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (kernel_failed(start))
        return NULL;
    if (search->lowest <= (uintptr_t)start && (uintptr_t)start <= search->highest)
        return (void *)start;
    KERNEL(munmap, start, search->bytes);
    return NULL;
}

static void *try_between(const struct search *search, uintptr_t from, uintptr_t to)
{
    void *start = NULL;
    intptr_t step = (intptr_t)(to - from) / MOST_TRIES;
    for (int i = 0; !start && i < MOST_TRIES; i++)
        start = try_at(search, from + (uintptr_t)(step * i));
    return start;
}

void *nearby_map(const struct module *module, uintptr_t first, uintptr_t last, size_t bytes)
{
    /* What moved instructions refer to must be in reach too, which is mostly the module's end. */
    last = module->end - first < arch_jump_reach_bytes / 2 ? module->end : last;
    uintptr_t reach = arch_jump_reach_bytes - ARCH_LARGEST_PAGE;
    struct search search = {last > reach + LOWEST_ADDRESS ? last - reach : LOWEST_ADDRESS,
                            first + reach - bytes, bytes};
    bool is_program = module == modules;
    void *start = is_program ? NULL : try_at(&search, 0);
    if (!start && module->start > search.lowest + bytes)
        start = try_between(&search, module->start - bytes, search.lowest);
    if (start || module->end > search.highest)
        return start;
    /* A program's heap grows from its end. */
    return is_program ? try_between(&search, search.highest, module->end)
                      : try_between(&search, module->end, search.highest);
}
