/* The library inside a host: loading it, and having it start and stop. Each function returns false
 * with the host's problem noted. */
#ifndef CPROF_CLI_CMD_ATTACH_GUEST_H
#define CPROF_CLI_CMD_ATTACH_GUEST_H

#include "cli/cmd/attach/host.h"

/* Loads the library at `path`, unless an earlier attachment has. It does nothing yet. */
bool guest_load(struct host *host, const char *path);

/* Waits until no thread is left in the code that an earlier attachment had it run. */
bool guest_await_quiet(struct host *host);

/* Calls ATTACH_ENTER of common/format/attach.h with copies of two descriptors. */
bool guest_enter(struct host *host, int profile, int request, long *result);

bool guest_leave(struct host *host);

#endif
