/* A seccomp filter cannot be read back, and may kill at a call that it does not expect. */
#ifndef CPROF_CLI_CMD_RUN_FILTERS_H
#define CPROF_CLI_CMD_RUN_FILTERS_H

#include "common/format/format.h"

/* If the command is under a filter, has a child make the system calls that CPU samples need, and
 * notes in the header, which must be in shared memory, whether it came through. */
void filters_try(struct profile_header *header);

#endif
