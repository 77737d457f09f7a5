/* Why a process cannot be attached to, as far as that shows without touching it. */
#ifndef CPROF_CLI_CMD_ATTACH_OBSTACLES_H
#define CPROF_CLI_CMD_ATTACH_OBSTACLES_H

#include "cli/cmd/attach/host.h"

#define OBSTACLES_PRELOADED                                                                        \
    "it was started under cprof; read its profile with 'cprof top' or 'cprof report'"

/* For a host that is open. Reads its modules, or returns false with the cause and the remedy as its
 * problem. `library` is the path of ours. */
bool obstacles_check(struct host *host, const char *library);

#endif
