/* Where the log and the table go. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CORE_OUTPUT_H
#define CPROF_PRELOAD_CORE_OUTPUT_H

#include <stdbool.h>

#include "common/outlets.h"
#include "preload/sys/compiler.h"

/* Set as the runtime starts. */
extern HIDDEN struct outlets output_outlets;

/* A descriptor for the user's stderr, or -1 if the program has left none. */
int output_stderr(void);

/* Keeps a close-on-exec copy of the user's stderr. Only for when the process is exiting. */
void output_keep_stderr(void);

/* Remembers the path of the user's stderr, if it has one, so that the table can still go there. */
void output_remember_stderr(void);

/* Prints the table, the first time that it is called. */
void output_table(void);

#endif
