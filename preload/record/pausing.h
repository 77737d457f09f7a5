/* Pausing and resuming from inside the program. The runtime must be ready. */
#ifndef CPROF_PRELOAD_RECORD_PAUSING_H
#define CPROF_PRELOAD_RECORD_PAUSING_H

#include <stdbool.h>

/* Pauses or resumes this process, and the programs that start later if it is the first process.
 * With `strict`, returns only when no thread can still begin to record. */
void pausing_set(bool paused, bool strict);

#endif
