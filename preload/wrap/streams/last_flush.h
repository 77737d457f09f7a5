/* exit() flushes the streams after its last handler, and so after cprof's. What must count those
 * writes can wait for them here. The flush itself is left to libc, at its own time. */
#ifndef CPROF_PRELOAD_WRAP_STREAMS_LAST_FLUSH_H
#define CPROF_PRELOAD_WRAP_STREAMS_LAST_FLUSH_H

#include <stdbool.h>

/* For an exit handler. If a stream has output left, returns true, and the calling thread will run
 * `finish` once that is written. */
bool last_flush_await(void (*finish)(int status), int status);

/* Call as a stream loses its buffer, which exit() has each do after the flush, or is closed. */
void last_flush_check(void);

#endif
