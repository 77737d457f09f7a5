/* Room for one history's cells, which grows to a bound and is then reused. */
#ifndef CPROF_PRELOAD_HISTORY_CELLS_H
#define CPROF_PRELOAD_HISTORY_CELLS_H

#include "preload/history/fold.h"

/* Private, so that it can be trusted. Zero is empty. */
struct cells {
    struct profile_history_cells *block;
    struct profile_history_cells *spare; /* folding writes here, so a kill leaves one whole */
    uint32_t count, capacity;
    unsigned pressure;
};

/* Takes on the cells that another process wrote. */
void cells_resume(struct cells *cells, const struct profile_history *entry);

/* Leaves room for at least one more cell, and `fold` ready to add it. False if there is none. */
bool cells_make_room(struct cells *cells, struct fold *fold, struct profile_history *entry,
                     enum history_kind kind);

#endif
