/* From an address to its line and the inlined calls that lead there, by a module's DWARF. */
#ifndef CPROF_CLI_MODEL_DEBUG_INLINES_H
#define CPROF_CLI_MODEL_DEBUG_INLINES_H

#include "cli/model/debug/outline.h"
#include "common/query/names.h"

struct inlines {
    struct outlines outlines;
    struct list units;     /* extents of code, owned by the unit's Dwarf_Die */
    bool lacks_split_unit; /* a .dwo or .dwp file was needed and could not be read */
};

/* `dwarf` may be NULL. It and `pool` must outlive `inlines`. `skips_library` leaves out the units
 * of a standard library: Rust's are in every program, are slow to read, and hold no user's line. */
void inlines_start(struct inlines *inlines, struct pool *pool, Dwarf *dwarf, bool skips_library);

/* The qualified name of a function, or of an inlined call of one. */
const char *inlines_name(struct inlines *inlines, struct names *names, Dwarf_Die *function);

/* The frames at an address of the DWARF, or NULL if it says nothing of it. The outermost is called
 * `function` where that is not NULL; with no name from the DWARF either, it is the only frame and
 * has none. */
const struct source_frame *inlines_at(struct inlines *inlines, struct names *names,
                                      uint64_t address, const char *function);

#endif
