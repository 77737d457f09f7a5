/* A library whose only job is to wrap the allocator. */
#include <stdlib.h>

void *pool_get(size_t size);

void *pool_get(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}
