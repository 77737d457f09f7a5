/* Names for addresses, from a module's symbols and debug information, its own or in a separate
 * file. */
#ifndef CPROF_CLI_MODEL_SYMBOLS_H
#define CPROF_CLI_MODEL_SYMBOLS_H

#include "common/query/report.h"

struct symbols;

enum symbols_effort {
    SYMBOLS_QUICK, /* this machine's files, without large compressed debug information */
    SYMBOLS_LOCAL, /* this machine's files */
    SYMBOLS_FULL,  /* also the servers in DEBUGINFOD_URLS, which the other two unset */
};

struct symbols *symbols_create(enum symbols_effort effort);
void symbols_destroy(struct symbols *symbols);

/* Makes `symbols` the report's resolver. A binary that has changed since the run names nothing,
 * and becomes a gap. */
void symbols_attach(struct symbols *symbols, struct report *report);

#endif
