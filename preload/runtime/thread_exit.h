/* The end of a thread. */
#ifndef CPROF_PRELOAD_RUNTIME_THREAD_EXIT_H
#define CPROF_PRELOAD_RUNTIME_THREAD_EXIT_H

/* Runs `callback` on each thread as it ends, before its open frames are dropped. There is one. */
void thread_exit_observe(void (*callback)(void));

/* Notes that the calling thread ends. It is the destructor of the library's pthread key. */
void thread_exit_note(void);

#endif
