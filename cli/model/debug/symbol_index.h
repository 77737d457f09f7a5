/* From an address to the function or variable that holds it, by a module's symbol table. */
#ifndef CPROF_CLI_MODEL_DEBUG_SYMBOL_INDEX_H
#define CPROF_CLI_MODEL_DEBUG_SYMBOL_INDEX_H

#include <elfutils/libdwfl.h>

#include "common/base/pool.h"

struct symbol_index {
    Dwfl_Module *module;
    const GElf_Sym *symbols; /* by their numbers in the module */
    uint64_t bias;           /* what the module's addresses add to their values */
    /* A symbol's bucket is its value less `lowest`, shifted. A bucket lists those that start in it.
     */
    uint64_t lowest;
    unsigned shift;
    size_t bucket_count;
    uint32_t *firsts, *nexts; /* symbols' numbers; 0 ends a list */
};

/* `module` may be NULL. It and `pool` must outlive the index. */
void symbol_index_start(struct symbol_index *index, struct pool *pool, Dwfl_Module *module);

/* The name of the last symbol that starts at or before `address`, if it reaches that far; else
 * NULL. Of several that start together it is the plainest. */
const char *symbol_index_find(const struct symbol_index *index, uint64_t address, uint64_t *offset);

#endif
