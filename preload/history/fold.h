/* Making cells fewer: older intervals become coarser, and light sources join their family. The sums
 * of all figures stay as they were. Cells lie in the mapping, so nothing here trusts them. */
#ifndef CPROF_PRELOAD_HISTORY_FOLD_H
#define CPROF_PRELOAD_HISTORY_FOLD_H

#include "common/format/history.h"

enum { FOLD_MOST_CELLS = 1 << 16, FOLD_MOST_PRESSURE = 16, FOLD_SLOT_BITS = 12 };

/* Tells the heaviest of an interval's cells from the rest, to a power of two. Zero is empty. */
struct fold_scale {
    uint32_t counts[65];
};

void fold_weigh(struct fold_scale *scale, uint64_t total);

/* The greatest total that is too light to keep its source. 0 if there is room for all. */
uint64_t fold_light_total(const struct fold_scale *scale, unsigned pressure);

/* Cells being written. Start it with zero `slots`. */
struct fold {
    struct profile_history_cell *cells;
    uint32_t count;
    uint32_t first;                      /* earlier cells take no more */
    uint16_t slots[1 << FOLD_SLOT_BITS]; /* where a cell with some key may be */
};

/* Adds a cell to one of its interval that agrees with it in `detail`, or else to the end, where
 * there must be room. */
void fold_add(struct fold *fold, const struct profile_history_cell *cell,
              enum history_detail detail);

/* Writes `count` cells anew as at most so many. A pressure of 0 keeps all that docs/history.md
 * promises, and each step keeps less. */
void fold_cells(struct fold *fold, const struct profile_history_cell *cells, uint32_t count,
                enum history_kind kind, uint32_t now, unsigned pressure);

#endif
