#include "common/query/read/light/blocks.h"

#include "common/base/amounts.h"

profile_ref light_blocks_add(struct scan *scan, profile_ref ref, struct list *blocks)
{
    struct reader *reader = scan->reader;
    const struct profile_light_calls *entry = READER_VISIT(reader, struct profile_light_calls, ref);
    if (!entry)
        return 0;
    uint64_t count = entry->capacity, offset = (uint64_t)ref * PROFILE_REF_UNIT + sizeof *entry;
    if (reader->missing_bytes)
        count = least_of(count, excess_of(reader->size, offset) / sizeof *entry->calls);
    struct light_block *block =
        reader_span(reader, ref, sizeof *entry + count * sizeof *entry->calls)
            ? list_add_new(blocks, scan->scratch, sizeof *block)
            : NULL;
    if (block)
        *block = (struct light_block){entry->calls, (uint32_t)count, entry->second};
    return entry->next;
}

uint64_t light_blocks_self_ticks(const struct list *blocks)
{
    uint64_t ticks = 0;
    LIST_EACH (const struct light_block, block, blocks) {
        for (uint32_t i = 0; i < block->count; i++)
            ticks += excess_of(block->calls[i].ticks, block->calls[i].child_ticks);
    }
    return ticks;
}
