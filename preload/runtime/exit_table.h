/* The first screen, as a traced process prints it under a bare LD_PRELOAD. Async-signal-safe. */
#ifndef CPROF_PRELOAD_RUNTIME_EXIT_TABLE_H
#define CPROF_PRELOAD_RUNTIME_EXIT_TABLE_H

/* Prints the table, the first time that it is called. */
void exit_table_print(void);

#endif
