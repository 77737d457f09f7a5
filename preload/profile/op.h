/* Ops: the things that can be called. An id is local to the program and survives fork. Ids below
 * CATALOG_COUNT are the catalog's; the rest are handed out densely. All of this is lock-free and
 * async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_OP_H
#define CPROF_PRELOAD_PROFILE_OP_H

#include <stdbool.h>
#include <stdint.h>

#include "common/format/catalog.h"
#include "preload/sys/compiler.h"

#define OP_NONE UINT32_MAX

struct op {
    const char *name;
    const char *kind;       /* "@memory", a library's file name or a domain */
    const void *definition; /* an address in the module that defines a function, else NULL */
    uint16_t op_class;      /* enum op_class */
    uint16_t flags;         /* enum op_flag */
};

/* The real function behind each of the catalog's symbols, once it has been looked up. */
extern HIDDEN void *op_definitions[CATALOG_COUNT];

/* With CPROF_HEAP, the real functions whose places there have gone to stand-ins. */
extern HIDDEN void *op_displaced[CATALOG_COUNT];

/* The id of the op with this name, kind and class, which is made if it is new. The strings are
 * copied, and nothing is written to the profile before the first call. OP_NONE when memory is out
 * or past 4 million ops. */
uint32_t op_register(const struct op *op);

/* One more than the highest id. */
uint32_t op_count(void);

/* Fills `op`, with strings that last. False for an id that names nothing, such as an alias's. */
bool op_describe(uint32_t id, struct op *op);

/* Its profile_op, or 0 when the profile is full. */
profile_ref op_ref(uint32_t id);

/* Whether op_ref() has its answer already, and so takes little stack. */
bool op_is_listed(uint32_t id);

/* True the first time that it is asked of an op and a reason, which is below 8. */
bool op_first_time(uint32_t id, unsigned reason);

/* Counts what no record can take. Any thread may call this at any time. */
void op_spill(uint32_t id, uint64_t calls, uint64_t errors, uint64_t bytes);

#endif
