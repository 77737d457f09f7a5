/* Whether flock, lockf or fcntl had to wait for a file lock. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_WAITS_FILE_LOCK_H
#define CPROF_PRELOAD_WRAP_WAITS_FILE_LOCK_H

#include "preload/wrap/call/call.h"

/* Before the call, and after one that was suspected. */
enum suspicion file_lock_suspect(struct wrap_call *call);
bool file_lock_confirm(const struct wrap_call *call);

#endif
