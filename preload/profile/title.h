/* What a process calls itself, and its command line. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_TITLE_H
#define CPROF_PRELOAD_PROFILE_TITLE_H

#include "common/format/format.h"

/* Notes the arguments of a new program, before it can write over them. */
void title_start(void);

/* The text of the command line, made once. 0 unless CPROF_ARGUMENTS is set. */
profile_ref title_command(void);

/* Copies the title that the program has written over its first argument, if it has. No call marks
 * that moment, so this is for rare paths: a new record, a new second, the process's end. */
void title_refresh(struct profile_process *process);

#endif
