/* Which function of another module a call goes to, by its machine code. The stack cannot tell: the
 * function may have jumped on to another, and left no frame. */
#ifndef CPROF_CLI_MODEL_DEBUG_IMPORTS_H
#define CPROF_CLI_MODEL_DEBUG_IMPORTS_H

#include <libelf.h>

#include "common/base/pool.h"

struct imports {
    bool is_read;
    unsigned machine;
    struct list code;  /* extents of sections, owned by their bytes */
    struct list slots; /* extents in the GOT, owned by the names of their symbols */
};

/* `imports` must be zero, and `elf` outlive it. */
void imports_read(struct imports *imports, struct pool *pool, Elf *elf);

/* The symbol, or NULL unless the call goes through a PLT entry or a GOT slot. */
const char *imports_callee(const struct imports *imports, uint64_t return_address);

#endif
