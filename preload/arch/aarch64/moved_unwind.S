#include "preload/arch/aarch64/notes.h"
#include "preload/arch/moved.h"

/* libgcc has an interrupted pc in a column of its own. 0x92 is DW_OP_bregx. */
    moved_unwind_tables 31, 96, 0x92, 96, 0

    object_notes
