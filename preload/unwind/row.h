/* Runs a table entry's program up to one instruction. */
#ifndef CPROF_PRELOAD_UNWIND_ROW_H
#define CPROF_PRELOAD_UNWIND_ROW_H

#include "preload/unwind/table.h"
#include "preload/unwind/term.h"

struct row {
    struct unwind_term cfa, registers[ARCH_REGISTERS];
};

/* What holds at a function's first instruction. */
void row_at_entry(struct row *row);

/* The row for `address`, where the code register holds `code`. False if the program is damaged. */
bool row_find(const struct table_entry *entry, uintptr_t address, uintptr_t code, struct row *row);

#endif
