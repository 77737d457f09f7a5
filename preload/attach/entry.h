/* Where `cprof attach` has a borrowed thread start and stop the tracing. */
#ifndef CPROF_PRELOAD_ATTACH_ENTRY_H
#define CPROF_PRELOAD_ATTACH_ENTRY_H

#include "common/format/attach.h"

/* Does what ATTACH_ENTRY is to do. Signals are blocked, and the command keeps errno. `open_doors`
 * is called once the runtime is ready. */
long entry_act(enum attach_action action, int profile_fd, int request_fd, void (*open_doors)(void));

#endif
