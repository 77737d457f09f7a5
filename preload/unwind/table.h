/* Finds a function's entry in a module's .eh_frame, through the index in .eh_frame_hdr. */
#ifndef CPROF_PRELOAD_UNWIND_TABLE_H
#define CPROF_PRELOAD_UNWIND_TABLE_H

#include "preload/unwind/cursor.h"

/* A frame description entry, with what it takes from its common entry. */
struct table_entry {
    uintptr_t start, bytes; /* of the code */
    struct cursor common_program, program;
    uint64_t code_unit, return_column;
    int64_t data_unit;
    uint8_t pointer_encoding;
    bool has_extras;
    bool is_signal_frame;
};

/* False if no entry covers `address`, or the table cannot be read. */
bool table_find(struct table_source *source, uintptr_t header, uintptr_t address,
                struct table_entry *entry);

#endif
