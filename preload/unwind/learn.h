/* Reads the tables, on a side stack. A page of them that is new costs a system call. */
#ifndef CPROF_PRELOAD_UNWIND_LEARN_H
#define CPROF_PRELOAD_UNWIND_LEARN_H

#include <link.h>

#include "preload/unwind/rule.h"

/* Says that the modules up to this one came with the program, and so will never be unloaded. */
void learn_last_permanent(const struct link_map *module);

/* Works out an address's rule, and adds it to the cache unless it is UNWIND_UNKNOWN. */
const struct unwind_rule *learn_rule(struct unwind_cache *cache, uintptr_t code, bool interrupted);

/* The same for a caller that is on a side stack, and keeps what it needs itself. */
void learn_rule_into(struct unwind_rule *rule, uintptr_t code, bool interrupted);

/* The start of the function that the tables give an instruction, or 0. For a return address, pass
 * the byte before it. */
uintptr_t learn_function_start(uintptr_t address);

#endif
