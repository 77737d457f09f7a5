#include "preload/sys/mapped_list.h"

#include "common/base/kernel.h"
#include "preload/sys/apart.h"
#include "preload/sys/attachment.h"

/* Further ones stay mapped. */
enum { MOST_RANGES = 8000 };

static LASTING struct list {
    size_t count;
    struct range {
        uintptr_t start;
        size_t bytes; /* 0 once it is off the list */
    } ranges[MOST_RANGES];
} * list;

void mapped_list_add(uintptr_t start, size_t bytes)
{
    size_t index = list ? __atomic_fetch_add(&list->count, 1, __ATOMIC_RELAXED) : MOST_RANGES;
    if (index < MOST_RANGES)
        list->ranges[index] = (struct range){start, bytes};
}

void mapped_list_remove(uintptr_t start, size_t bytes)
{
    for (size_t i = 0; list && i < list->count && i < MOST_RANGES; i++) {
        struct range *range = &list->ranges[i];
        if (range->start < start + bytes && start < range->start + range->bytes)
            *range = (struct range){0};
    }
}

void *mapped_list_keep(void *start)
{
    mapped_list_remove((uintptr_t)start, 1);
    return start;
}

void mapped_list_renew(void)
{
    struct list *old = list;
    list = NULL;
    for (size_t i = 0; old && i < old->count && i < MOST_RANGES; i++)
        if (old->ranges[i].bytes)
            KERNEL(munmap, old->ranges[i].start, old->ranges[i].bytes);
    if (old)
        KERNEL(munmap, old, sizeof *old);
    list = apart_map(sizeof *list);
}
