#include "cli/model/debug/extents.h"

void extents_add(struct list *extents, struct pool *pool, uint64_t start, uint64_t size,
                 const void *owner)
{
    struct extent *extent = list_add_new(extents, pool, sizeof *extent);
    *extent = (struct extent){start, size, owner};
}

static bool starts_lower(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct extent *)a)->start < ((const struct extent *)b)->start;
}

void extents_sort(struct list *extents, struct pool *pool)
{
    list_sort(extents, pool, starts_lower, NULL);
}

size_t extents_up_to(const struct list *extents, uint64_t address)
{
    size_t low = 0;
    for (size_t high = extents->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (((const struct extent *)extents->items[middle])->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct extent *extents_find(const struct list *extents, uint64_t address)
{
    size_t count = extents_up_to(extents, address);
    const struct extent *extent = count ? extents->items[count - 1] : NULL;
    return extent && address - extent->start < extent->size ? extent : NULL;
}
