/* Names from a module's own symbol tables, for the traced process, which cannot use libdw. */
#ifndef CPROF_COMMON_QUERY_SYMBOL_TABLE_H
#define CPROF_COMMON_QUERY_SYMBOL_TABLE_H

#include <stdbool.h>

struct names;
struct place;

/* A resolver. Reads much of the table for each place, so it suits the few that a screen shows. A
 * file that has changed since it was loaded gives no name. Async-signal-safe. */
void symbol_table_resolve(struct names *names, struct place *place);

/* It may shorten the symbol in place. */
typedef bool symbol_test(char *symbol, void *context);

/* Whether any function in a file's full symbol table passes the test. Async-signal-safe. */
bool symbol_table_any_function(const char *path, symbol_test *test, void *context);

#endif
