#include "common/base/recycler.h"

#include <string.h>

struct block {
    size_t size;
    bool is_taken;
    _Alignas(8) char bytes[];
};

static void *grow(struct pool *pool, size_t size)
{
    struct recycler *recycler = pool->context;
    LIST_EACH (struct block, block, &recycler->blocks) {
        if (!block->is_taken && block->size >= size) {
            block->is_taken = true;
            return memset(block->bytes, 0, size);
        }
    }
    struct block *block = list_add_new(&recycler->blocks, recycler->lender, sizeof *block + size);
    if (!block)
        return NULL;
    block->size = size;
    block->is_taken = true;
    return block->bytes;
}

struct pool *recycler_empty(struct recycler *recycler)
{
    LIST_EACH (struct block, block, &recycler->blocks)
        block->is_taken = false;
    recycler->pool = (struct pool){grow, .context = recycler};
    return &recycler->pool;
}
