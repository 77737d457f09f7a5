/* Where the entries of preload/arch/moved.h are. Only one thread at a time may add or remove an
 * area. The rest is lock-free and async-signal-safe. */
#ifndef CPROF_PRELOAD_UNWIND_MOVED_CODE_H
#define CPROF_PRELOAD_UNWIND_MOVED_CODE_H

#include "preload/arch/moved.h"

/* One module's entries, in the order of their functions. */
struct moved_area {
    struct moved_entry *entries;
    size_t count; /* 0 once it is removed */
    size_t mapped_bytes;
    struct moved_area *next;
};

/* NULL when memory is out. */
struct moved_area *moved_code_add(struct moved_entry *entries, size_t count, size_t mapped_bytes);

/* Leaves out the entries that nothing leads to. With none left, it is as good as removed. */
void moved_code_shorten(struct moved_area *area, size_t count);

/* Unmaps it. `area` may be NULL, here and below. */
void moved_code_remove(struct moved_area *area);

bool moved_code_has_function(const struct moved_area *area, uintptr_t address);

bool moved_code_holds(uintptr_t code);

/* If a thread was interrupted in an entry, gives the registers that it would have had without. */
void moved_code_undo(uintptr_t *code, uintptr_t *stack);

#endif
