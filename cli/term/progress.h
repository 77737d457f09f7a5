/* One line of progress on stderr, shown only on a terminal and once work has taken a second. */
#ifndef CPROF_CLI_TERM_PROGRESS_H
#define CPROF_CLI_TERM_PROGRESS_H

#include <stdint.h>

/* The first call starts the clock. Costs a coarse clock read. `total` is 0 when unknown. */
void progress_update(const char *what, uint64_t done, uint64_t total);

/* Wipes the line. Call it before other output. */
void progress_end(void);

#endif
