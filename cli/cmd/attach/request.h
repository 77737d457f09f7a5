/* What the library is told as it starts in a host: struct attach_request and all that follows it.
 */
#ifndef CPROF_CLI_CMD_ATTACH_REQUEST_H
#define CPROF_CLI_CMD_ATTACH_REQUEST_H

#include "cli/cmd/attach/seccomp.h"
#include "common/format/attach.h"

/* Completes `head`, looks at the host's threads, and takes the settings from our environment.
 * Returns a descriptor, or -1 with errno. */
int request_write(struct host *host, struct attach_request head, const struct filter_list *filters);

#endif
