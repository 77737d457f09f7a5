#include "preload/unwind/moved_code.h"

#include "common/base/kernel.h"
#include "preload/sys/arena.h"

static struct moved_area *areas;

struct moved_area *moved_code_add(struct moved_entry *entries, size_t count, size_t mapped_bytes)
{
    struct moved_area *area = areas;
    while (area && area->count)
        area = area->next;
    if (!area && (area = arena_claim(sizeof *area))) {
        area->next = areas;
        /* This and the release below pair with the acquires in moved_code_holds(). */
        __atomic_store_n(&areas, area, __ATOMIC_RELEASE);
    }
    if (area) {
        area->mapped_bytes = mapped_bytes;
        __atomic_store_n(&area->entries, entries, __ATOMIC_RELAXED);
        __atomic_store_n(&area->count, count, __ATOMIC_RELEASE);
    }
    return area;
}

void moved_code_shorten(struct moved_area *area, size_t count)
{
    __atomic_store_n(&area->count, count, __ATOMIC_RELAXED);
}

void moved_code_remove(struct moved_area *area)
{
    if (!area)
        return;
    moved_code_shorten(area, 0);
    KERNEL(munmap, area->entries, area->mapped_bytes);
}

bool moved_code_has_function(const struct moved_area *area, uintptr_t address)
{
    for (size_t low = 0, high = area ? area->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (area->entries[middle].origin == address)
            return true;
        if (area->entries[middle].origin < address)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

bool moved_code_holds(uintptr_t code)
{
    /* Both acquires pair with the releases in moved_code_add(). */
    const struct moved_area *area = __atomic_load_n(&areas, __ATOMIC_ACQUIRE);
    for (; area; area = area->next) {
        size_t bytes = __atomic_load_n(&area->count, __ATOMIC_ACQUIRE) * MOVED_ENTRY_BYTES;
        if (code - (uintptr_t)__atomic_load_n(&area->entries, __ATOMIC_RELAXED) < bytes)
            return code % MOVED_ENTRY_BYTES < PLAN_CODE_BYTES;
    }
    return false;
}

void moved_code_undo(uintptr_t *code, uintptr_t *stack)
{
    if (!moved_code_holds(*code))
        return;
    const struct moved_entry *entry = moved_entry_around(*code);
    uint8_t step = entry->steps[*code % MOVED_ENTRY_BYTES];
    *code = entry->origin + (step & ~PLAN_STEP_PUSHED);
    *stack += step & PLAN_STEP_PUSHED ? sizeof(uintptr_t) : 0;
}
