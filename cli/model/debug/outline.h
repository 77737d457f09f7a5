/* The functions of a DWARF unit and the scopes around them, found in one walk. libdw's own
 * searches walk the unit again for each address. */
#ifndef CPROF_CLI_MODEL_DEBUG_OUTLINE_H
#define CPROF_CLI_MODEL_DEBUG_OUTLINE_H

#include <elfutils/libdw.h>

#include "common/base/pool.h"

/* The outlines of one module's units, each made when it is first needed. */
struct outlines {
    struct pool *pool;
    struct map units;
};

/* Adds an extent for each range of the DIE's code, owned by a copy of the DIE. */
void outline_add_ranges(struct list *extents, struct pool *pool, Dwarf_Die *die);

/* Finds the function of `unit` whose code, inlined or not, is at `address`. */
bool outline_function_at(struct outlines *outlines, Dwarf_Die *unit, uint64_t address,
                         Dwarf_Die *function);

/* Finds the namespace, type or function in which `die` is written. False at a unit's top. */
bool outline_scope_of(struct outlines *outlines, Dwarf_Die *die, Dwarf_Die *scope);

#endif
