#include "preload/history/cells.h"

#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"

enum {
    FIRST_CELLS = 16,
    SHARE_OF_PROFILE = 8,
    /* One block may take this part of what is left of that, so that later threads get some. */
    SHARE_OF_REST = 8,
};

static struct profile_history_cells *claim_block(uint32_t capacity, bool is_needed)
{
    struct profile_section *section = intern_section(PROFILE_SECTION_HISTORY, sizeof(uint64_t));
    if (!section || mapping_is_nearly_full())
        return NULL;
    uint64_t size =
        sizeof(struct profile_history_cells) + capacity * sizeof(struct profile_history_cell);
    uint64_t share = mapping_store.limit_bytes / SHARE_OF_PROFILE;
    uint64_t taken = SHARED(section->data[0]);
    if (taken > share || size > (share - taken) / (is_needed ? 1 : SHARE_OF_REST))
        return NULL;
    profile_ref ref = store_claim(&mapping_store, size, PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return NULL;
    __atomic_fetch_add(section->data, size, __ATOMIC_RELAXED);
    struct profile_history_cells *block = store_at(&mapping_store, ref);
    block->capacity = capacity;
    return block;
}

static bool is_roomy(const struct cells *cells)
{
    return cells->count < cells->capacity / 4 * 3;
}

static void fold_into(struct cells *cells, struct profile_history_cells *block, struct fold *fold,
                      struct profile_history *entry, enum history_kind kind)
{
    fold->cells = block->cells;
    fold_cells(fold, cells->block ? cells->block->cells : NULL, cells->count, kind,
               SHARED(entry->second), cells->pressure);
    block->count = cells->count = fold->first = fold->count;
    cells->spare = cells->block;
    cells->block = block;
    entry->spare_cells = SHARED(entry->cells);
    /* Pairs with a reader's acquire of the ref: the cells are whole. */
    __atomic_store_n(&entry->cells, mapping_ref(block), __ATOMIC_RELEASE);
}

static bool grow(struct cells *cells, struct fold *fold, struct profile_history *entry,
                 enum history_kind kind)
{
    uint32_t capacity = cells->capacity ? 2 * cells->capacity : FIRST_CELLS;
    struct profile_history_cells *block =
        capacity <= FOLD_MOST_CELLS ? claim_block(capacity, !cells->block) : NULL;
    if (!block)
        return false;
    cells->pressure = 0;
    fold_into(cells, block, fold, entry, kind);
    cells->capacity = capacity;
    cells->spare = NULL;
    return true;
}

static struct profile_history_cells *block_at(profile_ref ref, uint32_t capacity)
{
    uint64_t size =
        sizeof(struct profile_history_cells) + capacity * sizeof(struct profile_history_cell);
    struct profile_history_cells *block = mapping_at(ref);
    return ref && capacity <= FOLD_MOST_CELLS && mapping_holds(ref, size) &&
                   block != (void *)mapping_decoy && SHARED(block->capacity) == capacity
               ? block
               : NULL;
}

void cells_resume(struct cells *cells, const struct profile_history *entry)
{
    profile_ref ref = SHARED(entry->cells), spare = SHARED(entry->spare_cells);
    uint32_t capacity = SHARED(((const struct profile_history_cells *)mapping_at(ref))->capacity);
    *cells = (struct cells){.block = block_at(ref, capacity)};
    if (!cells->block)
        return;
    uint32_t count = SHARED(cells->block->count);
    cells->count = count < capacity ? count : capacity;
    cells->capacity = capacity;
    cells->spare = spare != ref ? block_at(spare, capacity) : NULL;
}

bool cells_make_room(struct cells *cells, struct fold *fold, struct profile_history *entry,
                     enum history_kind kind)
{
    if (cells->count < cells->capacity)
        return true;
    /* Until some cells are old, folding alone would gain nothing. */
    bool is_young = !cells->block ||
                    SHARED(entry->second) - cells->block->cells[0].second < HISTORY_FINE_SECONDS;
    if (is_young && grow(cells, fold, entry, kind))
        return true;
    if (!cells->block || !(cells->spare = cells->spare ?: claim_block(cells->capacity, true)))
        return false;
    cells->pressure -= cells->pressure != 0;
    fold_into(cells, cells->spare, fold, entry, kind);
    if (is_roomy(cells) || grow(cells, fold, entry, kind))
        return true;
    while (!is_roomy(cells) && cells->pressure < FOLD_MOST_PRESSURE) {
        cells->pressure++;
        fold_into(cells, cells->spare, fold, entry, kind);
    }
    return is_roomy(cells);
}
