#include "cli/model/heap_pool.h"

#include <stdlib.h>

#include "cli/term/message.h"

struct block {
    struct block *next;
    char bytes[];
};

static void *grow(struct pool *pool, size_t size)
{
    struct block *block = calloc(1, sizeof *block + size);
    if (!block) {
        message("out of memory");
        exit(EXIT_FAILURE);
    }
    block->next = pool->context;
    pool->context = block;
    return block->bytes;
}

struct pool heap_pool(void)
{
    return (struct pool){.grow = grow};
}

void heap_pool_free(struct pool *pool)
{
    for (struct block *block = pool->context, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *pool = heap_pool();
}
