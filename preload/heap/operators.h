/* C++'s operator new and delete, where an allocator defines them and so need not call malloc. */
#ifndef CPROF_PRELOAD_HEAP_OPERATORS_H
#define CPROF_PRELOAD_HEAP_OPERATORS_H

#include <stdbool.h>
#include <stdint.h>

/* A function that calls the operator at `definition`, and follows its blocks. `op` is that of a
 * new, and OP_NONE for a delete. Without room for one more, it is `definition`, and there is a gap.
 */
uintptr_t operators_stand_in(uintptr_t definition, uint32_t op);

#endif
