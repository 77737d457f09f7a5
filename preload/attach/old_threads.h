/* The threads that were there before an attachment. */
#ifndef CPROF_PRELOAD_ATTACH_OLD_THREADS_H
#define CPROF_PRELOAD_ATTACH_OLD_THREADS_H

#include "common/format/attach.h"

/* Lists a thread, shows it in the call that it is blocked in, and has it sampled, all before it
 * makes a call of its own. That call's time counts from now, and the call itself does not. */
void old_threads_add(const struct attach_thread *thread);

#endif
