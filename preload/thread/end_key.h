/* The library's one pthread key, whose destructor tells it that a thread ends. */
#ifndef CPROF_PRELOAD_THREAD_END_KEY_H
#define CPROF_PRELOAD_THREAD_END_KEY_H

#include <stdbool.h>

/* Takes a key, on the first call only. `on_end` then runs on each watched thread as it ends, after
 * the destructors of the program's keys. */
void end_key_take(void (*on_end)(void));

/* Watches the calling thread, if there is a key. Async-signal-safe. */
void end_key_watch(void);

/* Deletes the key, which is a gap. False if there is none. */
bool end_key_give_up(void);

#endif
