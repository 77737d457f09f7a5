/* A host's seccomp filters, which could kill it for a system call that cprof has it make. */
#ifndef CPROF_CLI_CMD_ATTACH_SECCOMP_H
#define CPROF_CLI_CMD_ATTACH_SECCOMP_H

#include <stdio.h>

#include "cli/cmd/attach/host.h"

struct filter_list {
    unsigned count;
    char *bytes; /* as in common/format/attach.h; to be freed */
    size_t size;
};

/* Reads them, for which each thread is stopped for a moment. False, with the host's problem noted,
 * if attaching would not be safe. */
bool seccomp_examine(struct host *host, struct filter_list *filters);

#endif
