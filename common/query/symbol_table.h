/* Names from a module's own symbol tables, for the traced process, which cannot use libdw. */
#ifndef CPROF_COMMON_QUERY_SYMBOL_TABLE_H
#define CPROF_COMMON_QUERY_SYMBOL_TABLE_H

#include "common/query/names.h"

/* A resolver. Reads through the table for each place, so it suits the few that a screen shows. A
 * file that has changed since it was loaded gives no name. Async-signal-safe. */
void symbol_table_resolve(struct names *names, struct place *place);

#endif
