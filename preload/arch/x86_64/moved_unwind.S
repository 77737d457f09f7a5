#include "preload/arch/moved.h"
#include "preload/arch/x86_64/notes.h"

    moved_unwind_tables 7, 16, REGISTER(16, 0) /* rsp, rip */

    object_notes
