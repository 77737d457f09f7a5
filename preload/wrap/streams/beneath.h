/* The system calls beneath stdio, which libc makes without passing a wrapper. They count as the
 * catalog's read, write, lseek, close and fstat, at the program's call into libc. */
#ifndef CPROF_PRELOAD_WRAP_STREAMS_BENEATH_H
#define CPROF_PRELOAD_WRAP_STREAMS_BENEATH_H

/* Begins to see them, or notes a gap. Called from the constructor, with the runtime ready.
 * In a process with one thread, `on_busy` runs when stdio has been used much, and ever more rarely
 * after that. */
void beneath_streams_start(void (*on_busy)(void));

#endif
