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
    uint64_t share = mapping_store.mapped_bytes / SHARE_OF_PROFILE;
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

/* Folds into `block`, no harder than it takes to leave a quarter of it free. */
static void move_to(struct cells *cells, struct profile_history_cells *block, struct fold *fold,
                    struct profile_history *entry, enum history_kind kind)
{
    fold->cells = block->cells;
    for (cells->pressure -= cells->pressure != 0;; cells->pressure++) {
        fold_cells(fold, cells->block ? cells->block->cells : NULL, cells->count, kind,
                   SHARED(entry->second), cells->pressure);
        if (fold->count <= cells->capacity / 4 * 3 || cells->pressure == FOLD_MOST_PRESSURE)
            break;
    }
    block->count = cells->count = fold->first = fold->count;
    cells->block = block;
    /* Pairs with a reader's acquire of the ref: the cells are whole. */
    __atomic_store_n(&entry->cells, mapping_ref(block), __ATOMIC_RELEASE);
}

/* Whether so many cells are old enough to be folded that there is no need to grow. */
static bool folds_well(const struct cells *cells, uint32_t now)
{
    uint32_t due = 0;
    for (uint32_t i = 0; i < cells->count; i++) {
        const struct profile_history_cell *cell = &cells->block->cells[i];
        due += history_level(cell->second, now, 0) > cell->level;
    }
    return due > cells->count / 2;
}

bool cells_make_room(struct cells *cells, struct fold *fold, struct profile_history *entry,
                     enum history_kind kind)
{
    if (cells->count < cells->capacity)
        return true;
    uint32_t larger = cells->capacity ? 2 * cells->capacity : FIRST_CELLS;
    struct profile_history_cells *block = NULL;
    if (larger <= FOLD_MOST_CELLS && !folds_well(cells, SHARED(entry->second)))
        block = claim_block(larger, !cells->capacity);
    if (block) {
        cells->capacity = larger;
        cells->spare = NULL;
        cells->pressure = 0;
    } else {
        if (!cells->block || !(block = cells->spare ?: claim_block(cells->capacity, true)))
            return false;
        cells->spare = cells->block;
    }
    move_to(cells, block, fold, entry, kind);
    return cells->count <= cells->capacity - cells->capacity / 8;
}
