/* Reduces a DWARF expression to a term, so that no walk has to read a table again. */
#ifndef CPROF_PRELOAD_UNWIND_EXPRESSION_H
#define CPROF_PRELOAD_UNWIND_EXPRESSION_H

#include "preload/unwind/cursor.h"
#include "preload/unwind/term.h"

/* `code` is the value of the code register. The term may be TERM_NOT_UNDERSTOOD. */
struct unwind_term expression_reduce(struct cursor expression, uintptr_t code);

#endif
